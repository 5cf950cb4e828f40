// A seat's figure: a small robot in the seat's colour. Its origin is between its feet.

import { el } from "../dom.js";
import { TURN, box, oval, pick, polygon } from "./paint.js";

export const HEIGHT = 38;

const HEADGEAR = [
  (pen, color) => {
    box(pen, "#d9deef", -0.8, -41, 1.6, 7);
    oval(pen, color, 0, -41.5, 2.6);
  },
  (pen, color) => [-1, 1].forEach((side) => polygon(pen, color, [side * 11, -30], [side * 10, -41], [side * 2, -34])),
  (pen, color) => [-1, 1].forEach((side) => oval(pen, color, side * 8.5, -35, 4.2)),
  (pen) => [-1, 1].forEach((side) => box(pen, "#d9deef", side * 12.5 - 2.2, -30, 4.4, 9, 2)),
  (pen) => [-3.5, 0, 3.5].forEach((x) => box(pen, "#d9deef", x - 1.1, x ? -38 : -40, 2.2, 6, 1)),
];

function drawEyes(pen, mood, gaze) {
  Object.assign(pen, { strokeStyle: "#eaffff", lineWidth: 1.6, lineCap: "round" });
  for (const x of [gaze * 1.8 - 4, gaze * 1.8 + 4]) {
    pen.beginPath();
    if (mood === "glad") pen.arc(x, -24, 2.1, TURN / 2, TURN);
    else if (mood === "sad") pen.arc(x, -25.5, 2.1, 0, TURN / 2);
    else if (mood === "asleep") pen.rect(x - 1.6, -24.5, 3.2, 0.1);
    else oval(pen, "#eaffff", x, -25, 1.4, 2);
    pen.stroke();
  }
}

/** `stride` is the phase of a walk; `mood` is "glad", "sad" or "asleep"; `gaze` runs from -1 (left) to 1. */
export function drawFigure(pen, seat, { stride = 0, seated = false, mood = "", gaze = 0, crowned = false } = {}) {
  const swing = Math.sin(stride) * 2.6;
  if (seated) oval(pen, "#5b3327", 0, -2, 11, 5.5);
  else for (const side of [-1, 1]) box(pen, "#252a44", side * 3.8 - 2.8, -5 - Math.max(0, side * swing), 5.6, 5, 2);
  pen.save();
  pen.translate(0, seated ? 1 : -Math.abs(swing) * 0.5);
  for (const side of [-1, 1]) oval(pen, seat.color, side * 9.5, mood === "glad" ? -18 : -10 + side * swing, 2.8, 3.6);
  box(pen, seat.color, -8, -17, 16, 13.5, 5);
  box(pen, "#0000002e", -8, -17, 16, 13.5, 5);
  box(pen, "#ffffff70", -3, -12, 6, 4, 1.5);
  pick(HEADGEAR, seat.name)(pen, seat.color);
  box(pen, "#10142a66", -12.4, -35.9, 24.8, 21.3, 9);
  box(pen, seat.color, -11.5, -35, 23, 19.5, 8);
  box(pen, "#ffffff45", -7, -33.8, 10, 2, 1);
  box(pen, "#171c33", gaze - 8.5, -30.5, 17, 11, 5);
  drawEyes(pen, mood, gaze);
  if (crowned) {
    polygon(pen, "#ffd54d", [-7, -34], [-9, -45], [-4, -40], [0, -47], [4, -40], [9, -45], [7, -34]);
    box(pen, "#d99a1e", -7, -36, 14, 2.4);
  }
  pen.restore();
}

const PORTRAIT = Math.round(48 * Math.min(2, devicePixelRatio));
const easel = el("canvas", { width: PORTRAIT, height: PORTRAIT }).getContext("2d", { willReadFrequently: true });
const portraits = new Map();

/** The figure's head as an image, for the panels. */
export function portrait(seat) {
  const key = `${seat.name} ${seat.color}`;
  if (!portraits.has(key)) {
    easel.reset();
    easel.setTransform(PORTRAIT / 37, 0, 0, PORTRAIT / 37, PORTRAIT / 2, PORTRAIT * 1.21);
    drawFigure(easel, seat);
    portraits.set(key, easel.canvas.toDataURL());
  }
  return el("img.portrait", { src: portraits.get(key), alt: "", draggable: false });
}
