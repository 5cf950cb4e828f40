// The floors of a job.

import { el, find, reconcile, seatName } from "./dom.js";
import { leaderboardPanel } from "./panels/leaderboard.js";
import { portrait } from "./town/figure.js";
import { plural, signed, tone } from "./words.js";

const REFRESH_MS = 3000;

function card({ name, state, service, seats, moves, best = [] }) {
  return el(
    "a.panel",
    { href: `?${new URLSearchParams({ floor: name })}` },
    el("header", el("h3", name), el("span.pill", { data: { state } }, state)),
    service && el("p", `${service} · ${plural(seats, "seat")} · ${plural(moves, "move")}`),
    best.map((seat) => el(".seat", portrait(seat), seatName(seat.name), el(`b.${tone(seat.reward)}`, signed(seat.reward)))),
  );
}

/** Shows the list and keeps it fresh. Returns false if the server has one floor and no job. */
export async function listFloors() {
  const { title, floors, leaderboard } = await (await fetch("floors")).json();
  if (!floors) return false;
  find("#title").textContent = title;
  find("#facts").textContent = plural(floors.length, "floor");
  find("#floors").hidden = false;
  const panels = [...(leaderboard ? [leaderboard] : []), ...floors];
  reconcile(find("#floors"), panels, JSON.stringify, (item) => (item.rows ? leaderboardPanel(item) : card(item)));
  setTimeout(() => listFloors().catch(() => {}), REFRESH_MS);
  return true;
}
