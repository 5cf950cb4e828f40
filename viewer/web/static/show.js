// What every part of the page shares: the timeline, the moment, and what the viewer has picked.

import { notify } from "./notices.js";
import { Player } from "./player.js";
import { address } from "./source.js";
import { LOBBY, Timeline, countUpTo } from "./timeline.js";

export class Show {
  timeline = new Timeline();
  player = new Player(this.timeline, () => this.touch());
  /** The seat whose dossier is open. */
  seat = null;
  page = "story";
  /** The place that is followed: the close view keeps to it, and so do steps. */
  place = null;
  /** The place that the close view shows, followed or not. */
  watched = null;
  stale = true;

  constructor(source) {
    this.source = source;
  }

  /** The seat to whose knowledge the page keeps, or undefined. */
  get viewer() {
    return this.timeline.seats.find((seat) => seat.name === this.source.viewer);
  }

  /** Opens this moment again as that seat could know it, or with null as a whole. */
  seeAs(seat) {
    if (seat && !this.source.has(seat.name)) return notify("viewer", ["This file leaves that view out. `arena view` has it."]);
    history.replaceState(null, "", this.fragment);
    const isLive = this.player.following;
    location.assign(address(this.source.floor, seat?.name) + (isLive ? "" : this.fragment));
  }

  /** Goes to a moment, and follows the table at which it happened. */
  bringUp(frame) {
    const { frames, places, seats } = this.timeline;
    const place = places[frames.place[frame]] ?? places[seats[frames.actor[frame]]?.place.at(frame)];
    this.player.show(frame);
    this.pickPlace(place?.index > LOBBY && this.timeline.isTable(place) ? place : null);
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
    if (this.seat) parts.set("page", this.page);
    const place = this.place ?? this.watched;
    if (place) parts.set(this.place ? "table" : "near", place.name);
    return `#${parts}`;
  }

  /** Goes to the moment that a link names, and says whether it names one. */
  goTo(fragment) {
    const { seats, places, frames } = this.timeline;
    const parts = new URLSearchParams(fragment.slice(1));
    this.pickSeat(seats.find((seat) => seat.name === parts.get("seat")) ?? null);
    const named = (key) => places.find((place) => place.name === parts.get(key)) ?? null;
    this.page = parts.get("page") ?? "story";
    this.watched = named("near");
    this.pickPlace(named("table"));
    const seq = Number.parseInt(parts.get("seq"), 10);
    if (seq >= 0) this.player.show(countUpTo(frames.seq, seq) - 1);
    return seq >= 0;
  }
}
