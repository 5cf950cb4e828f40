// A board: a grid where the world gives one, or else the game's own text, for all or as each seat sees it.

import { el, reconcile } from "../dom.js";

/** A cell that holds a side's name is a disc in that seat's colour. Those that the last move changed are marked. */
function grid([cells, rows, columns, shape, changes], colors) {
  const cell = (text, row, column) => {
    const changed = changes.some(([down, across]) => down === row && across === column);
    const piece = text && (colors.has(text) && /^\w/.test(text) ? el("i.disc", { style: { background: colors.get(text) } }, text) : el("i", text));
    const title = `${columns[column]} ${rows[row]}`.trim();
    return el(`.cell.${changed ? "changed" : ""}.${(row + column) % 2 ? "odd" : ""}`, { title }, piece);
  };
  const line = (names, row) => el(".line", { style: { "--row": row } }, el("small", rows[row]), names.map((text, column) => cell(text, row, column)));
  const across = columns.length + 1 + (shape === "hex" ? (rows.length - 1) / 2 : 0);
  return el(
    `.grid.${shape}`,
    { style: { "--across": across, "--down": rows.length + 1 } },
    el(".line", el("small"), columns.map((name) => el("small", name))),
    cells.map(line),
  );
}

function diagram(text, seat) {
  const lines = text.split("\n");
  const isDrawing = lines.every((line) => line.length <= 60);
  return el(`.diagram.${isDrawing ? "drawing" : ""}`, seat && el("h4", { style: { color: seat.color } }, `As ${seat.name} sees it`), el("pre", text));
}

export function drawBoard(root, timeline, place, frame) {
  const seats = timeline.company(frame).get(place?.index) ?? [];
  const items = [];
  const { value, since } = place?.grid.change(frame) ?? {};
  if (value) {
    const colors = new Map(seats.map((seat) => [seat.role.at(frame), seat.color]));
    items.push({ key: `${place.index} ${since} ${[...colors]}`, build: () => grid(value, colors) });
  }
  for (const [owner, seat] of place ? [[place], ...seats.map((seat) => [seat, seat])] : []) {
    const text = owner.diagram.at(frame);
    if (text) items.push({ key: `${seat?.index} ${text}`, build: () => diagram(text, seat) });
  }
  reconcile(root, items, (item) => item.key, (item) => item.build());
}
