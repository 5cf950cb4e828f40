// What has happened up to this moment, newest first.

import { el, find, reconcile } from "../dom.js";
import { countUpTo } from "../timeline.js";
import { brief, clock } from "../words.js";

const MOST_LINES = 60;

export class Log {
  constructor(show) {
    this.show = show;
    this.list = find("#log .scroll");
    this.filter = find("#log input");
    this.filter.oninput = () => show.touch();
  }

  /** The frames that hold every word of the filter. They are kept, so that only new frames are searched. */
  matches() {
    const { frames, places } = this.show.timeline;
    const query = this.filter.value.toLowerCase();
    if (query !== this.query) Object.assign(this, { query, found: [], searched: 0 });
    const words = query.split(/\s+/).filter(Boolean);
    for (; this.searched < frames.text.length; this.searched++) {
      const text = frames.text[this.searched];
      const line = words.length ? `${text} ${places[frames.place[this.searched]]?.name ?? ""}`.toLowerCase() : "";
      if (text && words.every((word) => line.includes(word))) this.found.push(this.searched);
    }
    return this.found;
  }

  draw(frame) {
    const found = this.matches();
    const end = countUpTo(found, frame);
    const { place, timeline } = this.show;
    const lines = found.slice(Math.max(0, end - MOST_LINES), end).reverse();
    reconcile(this.list, lines, Number, (line) => this.build(line));
    lines.forEach((line, row) => this.list.children[row].classList.toggle("elsewhere", !!place && timeline.frames.place[line] !== place.index));
  }

  build(frame) {
    const { timeline } = this.show;
    const { kind, actor, text } = timeline.frames;
    return el(
      `button.row.${kind[frame]}`,
      { onclick: () => this.show.bringUp(frame) },
      el("time", clock(timeline.elapsed(frame))),
      el("i.dot", { style: { background: timeline.seats[actor[frame]]?.color ?? "transparent" } }),
      el("span", brief(text[frame])),
    );
  }
}
