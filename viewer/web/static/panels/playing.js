// The tables that have company.

import { el, find, reconcile, seatName, setText } from "../dom.js";
import { portrait } from "../town/figure.js";
import { LOBBY } from "../timeline.js";
import { placeTitle, plural } from "../words.js";

const MOST_TABLES = 40;
const MOST_FACES = 3;

export class Playing {
  constructor(show) {
    this.show = show;
    this.root = find("#playing");
  }

  draw(frame) {
    const { timeline, watched } = this.show;
    const tables = [...timeline.company(frame)].filter(([place]) => place !== LOBBY && timeline.isTable(timeline.places[place]));
    tables.sort(([a, these], [b, those]) => those.length - these.length || a - b);
    setText(find(".count", this.root), tables.length ? plural(tables.length, "table") : "");
    const shown = tables.slice(0, MOST_TABLES);
    const list = find(".scroll", this.root);
    reconcile(list, shown, ([place, seats]) => `${place}:${seats.map((seat) => seat.index)}`, (table) => this.build(table));
    shown.forEach(([place], row) => list.children[row].classList.toggle("on", place === watched?.index));
  }

  build([index, seats]) {
    const place = this.show.timeline.places[index];
    const faces = seats.length > MOST_FACES ? seats.slice(0, MOST_FACES - 1) : seats;
    return el(
      "button.row",
      { title: place.name, onclick: () => this.show.pickPlace(place) },
      seatName(placeTitle(place), 0),
      el("span.faces", faces.map(portrait)),
      seats.length > faces.length && el("small", `+${seats.length - faces.length}`),
    );
  }
}
