// What every part of the page shares: the timeline, the moment, and what the viewer has picked.

import { Player } from "./player.js";
import { Timeline, countUpTo } from "./timeline.js";

export class Show {
  timeline = new Timeline();
  player = new Player(this.timeline, () => this.touch());
  /** The seat whose dossier is open. */
  seat = null;
  /** The place that is pinned in the close view. */
  place = null;
  /** The place that the close view shows, pinned or not. */
  watched = null;
  stale = true;

  constructor(source) {
    this.source = source;
  }

  /** Asks for a redraw. */
  touch() {
    this.stale = true;
  }

  pickSeat(seat) {
    this.seat = seat;
    this.touch();
  }

  pickPlace(place) {
    this.place = place;
    this.touch();
  }

  /** The end of a link to this moment. */
  get fragment() {
    const parts = new URLSearchParams({ seq: this.timeline.frames.seq[this.player.frame] });
    if (this.seat) parts.set("seat", this.seat.name);
    if (this.place) parts.set("table", this.place.name);
    return `#${parts}`;
  }

  /** Goes to the moment that a link names, and says whether it names one. */
  goTo(fragment) {
    const { seats, places, frames } = this.timeline;
    const parts = new URLSearchParams(fragment.slice(1));
    this.pickSeat(seats.find((seat) => seat.name === parts.get("seat")) ?? null);
    this.pickPlace(places.find((place) => place.name === parts.get("table")) ?? null);
    const seq = Number.parseInt(parts.get("seq"), 10);
    if (seq >= 0) this.player.show(countUpTo(frames.seq, seq) - 1);
    return seq >= 0;
  }
}
