// A place's house. Its roof lifts while it has company, and shows the room and its table.

import { TABLE_Y } from "./layout.js";
import { box, glow, noise, oval, pick, polygon, stamp } from "./paint.js";

const STYLES = [
  { roof: "#a8504b", wall: "#c9b79c", felt: "#1f8a5b" },
  { roof: "#47699e", wall: "#b9b7b4", felt: "#2370a8" },
  { roof: "#b9783f", wall: "#c7b9a2", felt: "#1f8a5b" },
  { roof: "#3c8583", wall: "#c5b9a8", felt: "#17858a" },
  { roof: "#7a5a9e", wall: "#bfb3b8", felt: "#6a48a8" },
  { roof: "#a3527a", wall: "#c9b8ac", felt: "#a12f4b" },
  { roof: "#5d7f4b", wall: "#c6bb9c", felt: "#1f8a5b" },
];

const styles = new Map();

/** All tables of one game look alike. */
function styleOf(place) {
  const game = place.game.values[0] ?? place.name;
  if (!styles.has(game)) styles.set(game, { ...pick(STYLES, game), shape: pick([0, 1, 2], game, "shape") });
  return styles.get(game);
}

function paintRoom(pen, { roof, felt }) {
  glow(pen, "#ffc56b", "66", 0, 4, 112);
  box(pen, "#00000040", -84, -62, 176, 136, 8);
  box(pen, "#3a2a2c", -88, -68, 176, 138, 7);
  box(pen, "#d39d62", -83, -44, 166, 109, 2);
  for (let plank = 0; plank < 10; plank++) {
    box(pen, plank % 2 ? "#00000009" : "#ffffff0b", -83, -44 + plank * 10.9, 166, 10.9);
    box(pen, "#00000014", -83, -44 + plank * 10.9, 166, 0.7);
    box(pen, "#00000018", -70 + noise(plank) * 140, -44 + plank * 10.9, 0.8, 10.9);
  }
  box(pen, roof, -83, -63, 166, 20, [3, 3, 0, 0]);
  box(pen, "#00000030", -83, -46, 166, 5);
  for (const x of [-68, 68]) {
    glow(pen, "#fff0c2", "aa", x, -53, 17);
    oval(pen, "#fff6dc", x, -54, 3);
    box(pen, "#8a4b32", x * 1.07 - 5, 52, 10, 9, 2);
    for (const leaf of [-4, 4, 0]) oval(pen, leaf ? "#2f7d4f" : "#48a065", x * 1.07 + leaf, leaf ? 49 : 45, 5);
  }
  box(pen, "#d39d62", -15, 64, 30, 7);
  box(pen, roof, -12, 60, 24, 19, 2);
  glow(pen, "#fff3cf", "66", 0, TABLE_Y, 78);
}

function paintTable(pen, { felt }) {
  box(pen, "#00000033", -52, -19, 106, 53, 27);
  box(pen, "#43281d", -53, -23, 106, 53, 27);
  box(pen, "#6d4029", -53, -26, 106, 52, 26);
  box(pen, felt, -48.5, -21.5, 97, 43, 22);
  glow(pen, "#ffffff", "22", 0, 0, 22);
}

function paintOutside(pen, { roof, wall, shape }) {
  const half = [76, 68, 80][shape];
  box(pen, "#0b1a1c55", -half + 4, -36, 2 * half + 6, 102, 8);
  box(pen, "#666b85", -11, 58, 22, 21);
  box(pen, wall, -half + 4, 10, 2 * half - 8, 50, 2);
  box(pen, "#1b204055", -half + 4, 10, 2 * half - 8, 50, 2);
  box(pen, "#00000030", -half + 4, 55, 2 * half - 8, 5);
  box(pen, "#4b3428", -10, 33, 20, 27, [10, 10, 0, 0]);
  oval(pen, "#e3b95f", 5, 48, 1.3);
  for (const x of [-half + 20, half - 44]) {
    box(pen, "#4b3428", x - 1.5, 31.5, 27, 19, 2);
    box(pen, "#2b3a5e", x, 33, 24, 16, 1);
    polygon(pen, "#ffffff1c", [x + 3, 49], [x + 11, 33], [x + 17, 33], [x + 9, 49]);
    box(pen, "#4b3428", x + 11.3, 33, 1.4, 16);
    for (const bush of [2, 12, 22]) oval(pen, bush === 12 ? "#3c8563" : "#2a6b52", x + bush, 61, 7, 6);
  }
  box(pen, "#00000038", -half + 4, 18, 2 * half - 8, 9);
  const hip = [14, 3, 30][shape];
  polygon(pen, roof, [-half - 3, 21], [-half + hip, -52], [half - hip, -52], [half + 3, 21]);
  pen.save();
  pen.clip();
  for (let course = 0; course < 9; course++) {
    const y = -52 + course * 8.2;
    box(pen, `#0a1030${(10 + course * 5).toString(16).padStart(2, "0")}`, -90, y, 180, 8.2);
    box(pen, "#00000024", -90, y + 7, 180, 1.2);
    for (let x = -90 + (course % 2) * 7; x < 90; x += 14) {
      box(pen, "#0000001a", x, y, 0.9, 8);
      if (noise(x, course, shape) < 0.14) box(pen, "#ffffff12", x, y, 14, 7);
    }
  }
  pen.restore();
  box(pen, roof, -half + hip - 2, -55, 2 * (half - hip) + 4, 5, 2.5);
  box(pen, "#ffffff30", -half + hip - 2, -55, 2 * (half - hip) + 4, 5, 2.5);
  const chimney = shape === 1 ? -46 : 30;
  box(pen, "#00000028", chimney + 3, -44, 14, 8);
  box(pen, "#77606a", chimney, -64, 13, 24, 1);
  box(pen, "#98808a", chimney - 1.5, -67, 16, 5, 1.5);
  pen.globalCompositeOperation = "source-atop";
  box(pen, "#151c3d48", -96, -96, 192, 192); // dusk, so that the lit rooms stand out
}

/** `open` runs from 0, with the roof on, to 1. */
export function drawRoom(pen, place, lot, open) {
  if (open < 0.01) return;
  const style = styleOf(place);
  pen.globalAlpha = open;
  stamp(pen, `room ${style.roof}`, lot.x, lot.y, 112, (own) => paintRoom(own, style));
  pen.globalAlpha = 1;
}

export function drawRoof(pen, place, lot, open) {
  if (open > 0.99) return;
  const style = styleOf(place);
  pen.globalAlpha = 1 - open;
  stamp(pen, `house ${style.roof} ${style.shape}`, lot.x, lot.y - open * 18, 96, (own) => paintOutside(own, style));
  pen.globalAlpha = 1;
}

export function drawTable(pen, place, lot) {
  const style = styleOf(place);
  stamp(pen, `table ${style.felt}`, lot.x, lot.y + TABLE_Y, 56, (own) => paintTable(own, style));
}
