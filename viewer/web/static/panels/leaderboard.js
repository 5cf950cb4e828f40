// A job's leaderboard: each agent's 95% interval on one axis, what can be said of them, and who beat whom.

import { el, seatName } from "../dom.js";
import { UNKNOWN, count, dollars, signed } from "../words.js";

const MOST_COMPARED = 8;

/** Round ticks that cover the values and zero, and where a value lies between the outer two. */
function axis(values) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (most - least || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => power * multiple >= rough);
  const first = Math.floor(least / step);
  const steps = Math.max(1, Math.ceil(most / step) - first);
  const ticks = Array.from({ length: steps + 1 }, (_, index) => (first + index) * step);
  return { ticks, at: (value) => `${((value / step - first) / steps) * 100}%` };
}

function plot({ skill, low, high }, { ticks, at }) {
  return el(
    ".range",
    ticks.map((tick) => el(tick ? "i.rule" : "i.rule.zero", { style: { left: at(tick) } })),
    low != null && el("i.bar", { style: { left: at(low), right: `calc(100% - ${at(high)})` } }),
    skill != null && el("i.dot", { style: { left: at(skill) } }),
  );
}

const span = ({ low, high }) => (low == null ? "unknown" : `${signed(low)} to ${signed(high)}`);
const places = ({ rank_low: best, rank_high: worst }) => (best == null ? UNKNOWN : best === worst ? `${best}` : `${best} to ${worst}`);
const share = (rate) => (rate == null ? UNKNOWN : `${Math.round(100 * rate)}%`);
const head = (...names) => el("tr", names.map((name) => el("th", name)));

function ranking(rows) {
  const scale = axis(rows.flatMap((row) => [row.skill ?? 0, row.low ?? 0, row.high ?? 0]));
  const labels = scale.ticks.map((tick) => el("span", { style: { left: scale.at(tick) } }, String(+tick.toPrecision(6))));
  const hasWins = rows.some((row) => row.win_rate != null);
  const line = (row) => [
    seatName(row.agent), plot(row, scale), el("b", signed(row.skill)), span(row), places(row),
    ...(hasWins ? [share(row.win_rate)] : []),
    ...[row.illegal_moves, row.unreadable_replies].map((faults) => (faults == null ? UNKNOWN : count(faults))),
    count(row.floors), count(row.errors), count(row.timeouts), dollars(row.cost_usd),
  ];
  return el(
    "table.ranking",
    head(
      "Agent", el(".range", labels), "Mean", "95% interval", "Place", ...(hasWins ? ["Win rate"] : []),
      "Illegal", "Unreadable", "Floors", "Errors", "Timeouts", "Cost",
    ),
    rows.map((row) => el("tr", line(row).map((cell) => el("td", cell)))),
  );
}

function grid(title, columns, rows, cell) {
  const line = (row) => el("tr", el("td", seatName(row.agent)), columns.map((column) => el("td", cell(row, column) ?? UNKNOWN)));
  return el("table", head(title, ...columns), rows.map(line));
}

function inGame(row, game) {
  const result = row.games.find((played) => played.game === game);
  return result && `${signed(result.skill)} (${span(result)})`;
}

function against(row, agent) {
  const match = row.versus.find((other) => other.agent === agent);
  return match && `${match.won}–${match.lost}–${match.tied}`;
}

export function leaderboardPanel({ rows, verdicts, isPartial }) {
  const games = [...new Set(rows.flatMap((row) => row.games.map(({ game }) => game)))];
  const agents = rows.map((row) => row.agent);
  return el(
    "section.panel",
    { id: "leaderboard" },
    el("header", el("h2", isPartial ? "Leaderboard so far" : "Leaderboard"), { reward: "Mean reward", points: "Points" }[rows[0].unit] ?? `Skill, in ${rows[0].unit}`),
    ranking(rows),
    verdicts.map((verdict) => el("p", verdict)),
    el(
      ".grids",
      games.length > 1 && grid("By game", games, rows, inGame),
      agents.length > 1 && agents.length <= MOST_COMPARED && grid("Won–lost–tied", agents, rows, against),
    ),
  );
}
