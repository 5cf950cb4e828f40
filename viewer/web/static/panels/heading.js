// The floor's name, its state, its clock, and whose knowledge is shown.

import { el, find, setText } from "../dom.js";
import { notify } from "../notices.js";
import { capital, clock, dollars, plural } from "../words.js";

export class Heading {
  constructor(show) {
    this.show = show;
    find("#state").hidden = false;
    const { timeline, viewer } = show;
    const choice = find("#viewer");
    choice.append(el("option", { value: -1 }, "See everything"), ...timeline.seats.map((seat) => el("option", { value: seat.index }, `See as ${seat.name}`)));
    const reset = () => (choice.value = viewer?.index ?? -1);
    choice.onchange = () => {
      show.seeAs(timeline.seats[choice.value] ?? null);
      reset(); // for a view that is refused, or left with the Back button
    };
    choice.hidden = false;
    reset();
    if (viewer) notify("viewer", [`This shows only what ${viewer.name} could know.`]);
  }

  draw(frame) {
    const { timeline, player } = this.show;
    const { status, floor, seats } = timeline;
    const live = status.live && player.following;
    const state = floor.ending.at(frame) ?? (status.stalled ? "stalled" : status.loading ? "reading" : live ? "live" : "replay");
    find("#state").dataset.state = state;
    setText(find("#state"), state);
    setText(find("#title"), status.title);
    setText(find("title"), `${status.title} · arena`);
    for (const label of document.querySelectorAll(".unit")) setText(label, capital(timeline.unit));

    const now = live ? Date.now() / 1000 + timeline.skew : timeline.frames.ts[frame];
    const endsAt = floor.ending.at(frame) || status.stalled ? null : floor.ends_at.at(frame);
    const cost = seats.reduce((sum, seat) => sum + (seat.usage.at(frame)?.[2] ?? 0), 0);
    const facts = [
      timeline.service,
      plural(seats.length, "seat"),
      floor.rounds.at(frame) && plural(floor.rounds.at(frame), "round"),
      cost && dollars(cost),
      endsAt && `${clock(endsAt - now)} left`,
    ];
    setText(find("#facts"), facts.filter(Boolean).join(" · "));
    const waits = floor.waits.at(frame);
    if (waits !== this.waits) notify("waits", waits ? [waits] : []);
    this.waits = waits;
  }
}
