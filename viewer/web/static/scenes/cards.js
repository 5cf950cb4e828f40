// Cards and chips, for the close view.

import { el } from "../dom.js";
import { cardFace, chips } from "../words.js";

export function card(text) {
  const face = cardFace(text);
  if (face) return el(`span.card.${face.red ? "red" : ""}`, { ariaLabel: text }, el("b", face.rank), el("i", face.suit));
  if (text === "??") return el("span.card.down", { ariaLabel: "face down" });
  return text === "|" ? el("span.gap") : el("span.token", { title: text }, text);
}

export const stack = (amount, label = "") => el("span.stack", el("i"), `${label}${chips(amount)}`);
