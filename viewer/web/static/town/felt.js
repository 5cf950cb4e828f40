// The cards and chips on a table in the town.

import { cardFace } from "../words.js";
import { TABLE_Y } from "./layout.js";
import { box, oval, stamp, widthOf, write } from "./paint.js";

const MOST_HANDS = 8;

function paintCard(pen, card) {
  const face = cardFace(card);
  box(pen, "#00000044", -6, -7.6, 12.6, 16.6, 2);
  box(pen, "#fdfaf2", -6, -8, 12, 16, 2);
  if (!face) return box(pen, "#b8404f", -4.8, -6.8, 9.6, 13.6, 1.2);
  const ink = face.red ? "#d22f3f" : "#1c2136";
  write(pen, ink, face.rank, 0, -3, 8, 800);
  write(pen, ink, face.suit, 0, 4, 7.5);
}

/** A row of cards or tokens, centred on the point and squeezed into `room`. */
function drawHand(pen, cards, x, y, room) {
  const isCard = (card) => card === "??" || cardFace(card);
  const shown = cards.slice(0, 7).map((card) => (isCard(card) ? card : card.slice(0, 8)));
  const widths = shown.map((card) => (isCard(card) ? 13 : card === "|" ? 10 : widthOf(pen, card, 7.5) + 8));
  const total = widths.reduce((sum, width) => sum + width, 0);
  const squeeze = Math.min(1, room / total);
  let left = x - (total * squeeze) / 2;
  shown.forEach((card, index) => {
    const [width, middle] = [widths[index], left + (widths[index] * squeeze) / 2];
    left += width * squeeze;
    if (isCard(card)) return stamp(pen, `card ${card}`, middle, y, 10, (own) => paintCard(own, card));
    if (card === "|") return;
    box(pen, "#fdf0cf", middle - width / 2 + 0.5, y - 6, width - 1, 12, 6);
    write(pen, "#1c2136", card, middle, y + 0.4, 7.5);
  });
}

/** A pile that grows with the logarithm of the amount. */
function drawChips(pen, amount, x, y) {
  const height = Math.max(1, Math.min(7, Math.round(Math.log2(1 + Math.abs(amount)) * 0.8)));
  for (let chip = 0; chip < height; chip++) {
    oval(pen, "#7a4d12", x, y - chip * 1.7 + 1, 4.6, 2.8);
    oval(pen, chip % 2 ? "#fff1c9" : "#ffc85c", x, y - chip * 1.7, 4.6, 2.6);
  }
}

/** `seated` are the figures at the table. The more they are, the smaller is all that lies on it. */
export function drawLayout(pen, place, lot, seated, frame) {
  const [lone, pair] = [seated.length === 1, seated.length === 2];
  const size = seated.length > 2 ? 0.66 : 1;
  pen.save();
  pen.translate(lot.x, lot.y + TABLE_Y);
  pen.scale(size, size);
  const board = Object.values(place.board.at(frame) ?? {}).flatMap((cards, holder) => (holder ? ["|", ...cards] : cards));
  drawHand(pen, board, 0, lone ? 10 : pair ? -9 : 0, 68);
  if (place.pot.at(frame)) drawChips(pen, place.pot.at(frame), 0, board.length ? 16 : 3);
  for (const { seat, angle } of seated.length > MOST_HANDS ? [] : seated) {
    const [across, down] = [Math.cos(angle), Math.sin(angle)];
    const [x, y] = lone ? [0, -9] : pair ? [across * 23, 9] : [across * 56, down * 23];
    drawHand(pen, seat.cards.at(frame) ?? [], x, y, lone ? 64 : 32);
    const pile = lone ? [39, 3] : pair ? [across * 41, -3] : Math.abs(across) > 0.7 ? [x, y - 12] : [x + 21, y + 2];
    if (seat.bet.at(frame)) drawChips(pen, seat.bet.at(frame), ...pile);
  }
  pen.restore();
}
