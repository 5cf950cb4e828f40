// A job's page: its leaderboard, and a card for each floor.

import { el, find, reconcile, seatName, setText } from "./dom.js";
import { notify } from "./notices.js";
import { leaderboardPanel } from "./panels/leaderboard.js";
import { address } from "./source.js";
import { portrait } from "./town/figure.js";
import { count, plural, signed, tone } from "./words.js";

const REFRESH_MS = 1500;
const CARDS_A_PAGE = 120;
let mostCards = CARDS_A_PAGE;

function card({ name, state, game, count: size, seats, measure, error, opens }) {
  const line = (seat) => el(".seat", portrait(seat), seatName(seat.name), measure && el(`b.${tone(seat.figure)}`, signed(seat.figure)));
  return el(
    opens ? "a.panel.floor" : ".panel.floor",
    opens ? { href: address(name) } : {},
    el("header", el("h3", { title: name }, name), el("span.pill", { data: { state } }, state)),
    el("p", el("span", [game, size && plural(size, "seat")].filter(Boolean).join(" · ")), el("small", measure)),
    seats.map(line),
    size > seats.length && el("p", `and ${count(size - seats.length)} more`),
    error && el("p.down", error),
  );
}

function draw(job) {
  const { title, state, progress, notices, leaderboard: rows, verdicts, floors } = job;
  setText(find("#title"), title);
  setText(find("title"), `${title} · arena`);
  setText(find("#facts"), progress);
  Object.assign(find("#state"), { hidden: !state, textContent: state }).dataset.state = state;
  notify("job", notices);
  find("#floors").hidden = false;
  const showMore = () => {
    mostCards += CARDS_A_PAGE;
    draw(job);
  };
  const items = [
    ...(rows.length ? [{ rows, verdicts, isPartial: state !== "finished" }] : []),
    ...floors.slice(0, mostCards),
    ...(floors.length > mostCards ? [{ rest: floors.length - mostCards }] : []),
  ];
  const more = ({ rest }) => el("button.more", { onclick: showMore }, `Show more of the other ${plural(rest, "floor")}`);
  reconcile(find("#floors"), items, JSON.stringify, (item) => (item.rows ? leaderboardPanel : item.rest ? more : card)(item));
}

/** Shows the job, and if it `refreshes` keeps it fresh for ever. Returns false if the source has one floor and no job. */
export async function followJob(source, { refreshes }) {
  for (;;) {
    const listing = await source.listing();
    if (listing) notify("job", listing.starting ? ["Waiting for the run to start"] : []);
    if (listing?.job) draw(listing.job);
    else if (listing && !listing.starting && find("#floors").hidden) return false;
    if (!refreshes) return true;
    await new Promise((done) => setTimeout(done, REFRESH_MS));
  }
}
