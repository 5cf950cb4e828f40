// How the floor ended, in the words of viewer/result.py.

import { el, reconcile, seatName, sentence } from "../dom.js";
import { portrait } from "../town/figure.js";
import { count } from "../words.js";

const FIRST_ROWS = 30;

function cells(columns, figures) {
  return columns.map((column) => {
    const [value, error] = (figures[column] ?? "").replace(/^-/, "−").split(" ± ");
    return el("td", { data: { column } }, el(`span.${{ "+": "up", "−": "down" }[value[0]] ?? ""}`, value), error && el("small", ` ± ${error}`));
  });
}

function standing(show, { columns, rows, part }, { seat: index, rank, figures, games, error, output }) {
  const seat = show.timeline.seats[index];
  const wide = (...parts) => el("tr.aside", el("td"), el("td", { colSpan: columns.length + 1 }, ...parts));
  const played = Object.entries(games);
  const toggle = (event) => event.target.closest("tbody").classList.toggle("open");
  const about = played.length > 1 ? el("button.games", { onclick: toggle }, `${played.length} ${part}s`) : el("small", played[0]?.[0]);
  const who = el("button.who", { onclick: () => show.pickSeat(seat) }, portrait(seat), seatName(seat.name));
  return el(
    `tbody.${index === rows[0].seat ? "open" : ""}`,
    el("tr", el("td", rank), el("td", el(".entrant", who, about)), cells(columns, figures)),
    played.length > 1 && played.map(([game, own]) => el("tr.game", el("td"), el("td", game), cells(columns, own))),
    error && wide(el("p.down", error)),
    output && wide(el("details", { open: Boolean(error) || rows.length === 1 }, el("summary", "The verifier's output"), el("pre", output))),
  );
}

function sheet(show, result) {
  const { headline, sentences, columns, rows } = result;
  const head = el("thead", el("tr", el("th"), el("th", "Seat"), columns.map((column) => el("th", { data: { column } }, column))));
  const build = (row) => standing(show, result, row);
  const table = el("table", head, rows.slice(0, FIRST_ROWS).map(build));
  const showAll = (event) => {
    table.append(...rows.slice(FIRST_ROWS).map(build));
    event.target.remove();
  };
  const more = rows.length > FIRST_ROWS && el("button.more", { onclick: showAll }, `Show all ${count(rows.length)} seats`);
  return el("", el("h3", headline), sentences.map(sentence), table, more);
}

export function drawResult(root, show) {
  reconcile(root, [show.timeline.result], (result) => result, (result) => sheet(show, result));
}
