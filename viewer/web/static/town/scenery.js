// What never moves: grass, woods, streets, lamps and the lobby's square.

import { LOT, STREET } from "./layout.js";
import { TURN, box, glow, noise, oval, pick, polygon, stamp } from "./paint.js";

const GRASS = "#24493f";
const LEAVES = [
  ["#1d5243", "#2a6b52", "#3c8563"],
  ["#1b4a46", "#27625a", "#387c6c"],
  ["#2c5a3c", "#3f7548", "#5a9155"],
  ["#7a4a3c", "#a5633f", "#c98449"],
];

function paintTree(pen, kind) {
  const [dark, middle, light] = LEAVES[kind % LEAVES.length];
  oval(pen, "#0b1a1c55", 4, 19, 17, 6);
  box(pen, "#4b3428", -2.5, 6, 5, 14, 2);
  if (kind >= LEAVES.length) {
    for (const [y, half] of [[12, 17], [2, 14], [-8, 10]]) {
      polygon(pen, dark, [-half, y], [0, y - 19], [half, y]);
      polygon(pen, middle, [-half, y], [0, y - 19], [-1, y]);
    }
    return;
  }
  for (const [x, y, radius] of [[-9, 1, 11], [9, 1, 11], [0, -8, 14]]) oval(pen, dark, x, y, radius);
  for (const [x, y, radius] of [[-9, -2, 8.5], [6, -3, 9], [-2, -11, 10.5]]) oval(pen, middle, x, y, radius);
  oval(pen, light, -5, -13, 5.5, 4.5);
}

function paintMeadow(pen, kind) {
  for (let patch = 0; patch < 5; patch++) {
    const [x, y] = [noise(kind, patch, "x") * 130 - 65, noise(kind, patch, "y") * 120 - 60];
    oval(pen, patch % 2 ? "#ffffff06" : "#00000010", x, y, 44, 26);
  }
  for (let tuft = 0; tuft < 26; tuft++) {
    const [x, y] = [noise(kind, tuft, "a") * 210 - 105, noise(kind, tuft, "b") * 180 - 90];
    if (tuft % 4) polygon(pen, "#35634f", [x - 3, y], [x - 2, y - 4], [x, y - 1], [x + 2, y - 5], [x + 3, y]);
    else oval(pen, pick(["#f3d98b", "#e9a1c0", "#d8e6ff"], kind, tuft), x, y, 1.4);
  }
}

function paintPond(pen) {
  for (const [color, grow] of [["#4c6a55", 5], ["#27587a", 0], ["#2f6c92", -8]]) {
    oval(pen, color, -12, 0, 48 + grow, 28 + grow);
    oval(pen, color, 24, 12, 36 + grow, 22 + grow);
  }
  for (const [x, y, width] of [[-34, -6, 18], [-8, 6, 26], [22, 16, 14]]) box(pen, "#bfe6ff44", x, y, width, 1.6, 1);
  oval(pen, "#5a9155", 34, 4, 6, 3.5);
  oval(pen, "#ffc2dc", 35, 2.5, 2);
}

function drawWoods(pen, column, row) {
  const [x, y] = [column * LOT.width, row * LOT.height];
  const pond = noise(column, row, "pond") < 0.14;
  if (pond) stamp(pen, "pond", x, y, 70, paintPond);
  for (let tree = 0; tree < 12; tree++) {
    const [across, down] = [tree % 4, Math.floor(tree / 4)];
    if (noise(column, row, tree) < 0.42 || (pond && (down === 1 || across % 3))) continue;
    const kind = pick([0, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5], column, row, tree, "kind");
    const jitter = (axis) => noise(column, row, tree, axis) * 24 - 12;
    stamp(pen, `tree ${kind}`, x + (across - 1.5) * 44 + jitter("x"), y + (down - 1) * 48 + jitter("y"), 30, (own) => paintTree(own, kind));
  }
}

/** The cobbles above a lot and to its left; a lot at the town's edge borrows its neighbours' too. */
function drawCobbles(pen, x, y, upright) {
  stamp(pen, `cobbles ${upright}`, x, y, 112, (own) => {
    if (upright) own.rotate(TURN / 4);
    const length = upright ? LOT.height : LOT.width;
    for (let stone = 0; stone < 46; stone++) {
      const [along, across] = [Math.floor(noise(stone, "a") * (length / 10)) * 10 - length / 2, Math.floor(noise(stone, "b") * 4) * 6.5 - 12.5];
      box(own, stone % 3 ? "#ffffff0d" : "#00000018", along + (across > -7 && across < 0 ? 4 : 0), across, 8.5, 5, 2);
    }
  });
}

function paintLamp(pen) {
  glow(pen, "#ffcf7a", "48", 0, 0, 46);
  oval(pen, "#0b1a1c55", 1, 9, 5, 2);
  box(pen, "#1b2030", -1.2, -12, 2.4, 21, 1);
  glow(pen, "#ffe6a8", "cc", 0, -14, 10);
  box(pen, "#fff3cf", -3, -18, 6, 7, 2);
  polygon(pen, "#1b2030", [-4.5, -17.5], [0, -22], [4.5, -17.5]);
}

function paintSquare(pen) {
  const [width, height] = [LOT.width - STREET, LOT.height - STREET];
  box(pen, "#8b8194", -width / 2, -height / 2, width, height, 12);
  box(pen, "#a3969c", -width / 2 + 4, -height / 2 + 4, width - 8, height - 8, 9);
  pen.save();
  pen.clip();
  for (let ring = 7; ring > 0; ring--) {
    oval(pen, ring % 2 ? "#ad9f9f" : "#a3969c", 0, 4, 16 + ring * 15, 11 + ring * 11.5);
    pen.setLineDash([1.2, 9]);
    Object.assign(pen, { strokeStyle: "#00000014", lineWidth: 11 });
    pen.stroke();
  }
  glow(pen, "#ffd9a0", "55", 0, 0, 110);
  pen.restore();
  for (const [x, y] of [[-1, -1], [1, -1], [-1, 1], [1, 1]]) {
    const [left, top] = [x * (width / 2 - 16), y * (height / 2 - 15)];
    oval(pen, "#6b6177", left, top + 2, 11, 9);
    oval(pen, "#2a6b52", left, top - 1, 9.5, 8);
    for (let flower = 0; flower < 5; flower++) {
      oval(pen, flower % 2 ? "#ffd25a" : "#ff9ec4", left + 5 * Math.cos(flower * 1.26), top - 2 + 4 * Math.sin(flower * 1.26), 1.6);
    }
  }
  oval(pen, "#00000026", 2, 10, 31, 21);
  oval(pen, "#8a8399", 0, 7, 30, 21);
  oval(pen, "#dcd5e0", 0, 3, 30, 20);
  oval(pen, "#3f96c4", 0, 3, 25, 16);
  oval(pen, "#62b8e0", 0, 4.5, 19, 11);
  oval(pen, "#a8e0f7", 0, 4.5, 11, 6);
  box(pen, "#c6bfcf", -2.5, -10, 5, 15, 2);
  oval(pen, "#dcd5e0", 0, -9, 10, 5);
  oval(pen, "#8fd4f2", 0, -9.5, 7.5, 3.2);
  oval(pen, "#eafaff", 0, -15, 2.2, 5.5);
}

/** `view` is the part of the world that is in sight, and `lots[0]` is the lobby's. */
export function drawScenery(pen, view, lots) {
  box(pen, GRASS, view.left, view.top, view.right - view.left, view.bottom - view.top);
  const built = new Set(lots.map((lot) => `${lot.column} ${lot.row}`));
  const cells = [];
  for (let row = Math.round(view.top / LOT.height); row <= Math.round(view.bottom / LOT.height); row++) {
    for (let column = Math.round(view.left / LOT.width); column <= Math.round(view.right / LOT.width); column++) {
      cells.push([column, row]);
      const kind = pick([0, 1, 2], column, row);
      stamp(pen, `meadow ${kind}`, column * LOT.width, row * LOT.height, 112, (own) => paintMeadow(own, kind));
    }
  }
  const [across, down] = [LOT.width / 2, LOT.height / 2];
  const near = lots.filter(
    ({ x, y }) => x > view.left - LOT.width && x < view.right + LOT.width && y > view.top - LOT.height && y < view.bottom + LOT.height,
  );
  for (const [color, width] of [["#666b85", STREET + 4], ["#4b506a", STREET]]) {
    Object.assign(pen, { strokeStyle: color, lineWidth: width, lineJoin: "round" });
    for (const { x, y } of near) pen.strokeRect(x - across, y - down, LOT.width, LOT.height);
  }
  for (const { x, y, column, row } of near) {
    drawCobbles(pen, x, y - down, false);
    drawCobbles(pen, x - across, y, true);
    if (!built.has(`${column} ${row + 1}`)) drawCobbles(pen, x, y + down, false);
    if (!built.has(`${column + 1} ${row}`)) drawCobbles(pen, x + across, y, true);
  }
  stamp(pen, "square", 0, 0, 112, paintSquare);
  for (const [column, row] of cells) if (!built.has(`${column} ${row}`)) drawWoods(pen, column, row);
  for (const { x, y } of near) stamp(pen, "lamp", x + across - 13, y + down - 19, 48, paintLamp);
}
