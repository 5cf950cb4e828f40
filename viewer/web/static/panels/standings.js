// Who is ahead. Only the rows in sight exist, since a floor may have thousands of seats.

import { el, find, reconcile, seatName, setText, sizeOf, tabs } from "../dom.js";
import { portrait } from "../town/figure.js";
import { chips, compact, dollars, estimate, rough, signed, tone } from "../words.js";

const ROW = 39;
const SPARE_ROWS = 5;

export class Standings {
  order = "score";
  scrolled = 0;

  constructor(show) {
    this.show = show;
    this.root = find("#standings");
    const scroller = find(".scroll", this.root);
    this.size = sizeOf(scroller, () => show.touch());
    scroller.onscroll = () => {
      this.scrolled = scroller.scrollTop;
      show.touch();
    };
    tabs(this.root, "order", (order) => {
      this.order = order;
      show.touch();
    });
  }

  draw(frame) {
    const { timeline } = this.show;
    const valueOf = (seat) => (this.order === "skill" ? timeline.skillOf(seat, frame) : seat.score.at(frame));
    const ranked = timeline.seats.map((seat) => ({ seat, value: valueOf(seat) ?? -Infinity }));
    ranked.sort((a, b) => b.value - a.value || a.seat.index - b.seat.index);
    const isKnown = !this.show.viewer || ranked.at(-1).value > -Infinity;
    ranked.forEach((entry, row) => {
      entry.row = row;
      entry.rank = !isKnown ? "" : entry.value === ranked[row - 1]?.value ? ranked[row - 1].rank : row + 1;
    });
    this.root.classList.toggle("skilled", Object.keys(timeline.skill.final).length > 0);
    this.root.classList.toggle("from-zero", !timeline.start);
    const rows = find(".rows", this.root);
    rows.classList.toggle("sliding", this.show.player.playing);
    rows.style.height = `${ranked.length * ROW}px`;
    const first = Math.floor(this.scrolled / ROW);
    const end = first + Math.ceil(this.size.height / ROW) + SPARE_ROWS;
    // In the order of the seats, so that a row that changes its rank stays the same element, and slides.
    const shown = ranked.slice(Math.max(0, first - SPARE_ROWS), end).sort((a, b) => a.seat.index - b.seat.index);
    reconcile(rows, shown, ({ seat }) => seat.index, ({ seat }) => this.build(seat));
    shown.forEach((entry, index) => this.fill(rows.children[index], entry, frame));
  }

  build(seat) {
    return el(
      "button.row",
      { title: seat.name, onclick: () => this.show.pickSeat(seat) },
      el("span.rank"),
      portrait(seat),
      el("span.who", seatName(seat.name), el("small", el("i.dot"), el("span.doing"))),
      el("b.chips"),
      el("span.net"),
      el("span.skill", el("span"), el("small")),
    );
  }

  fill(node, { seat, row, rank }, frame) {
    const { timeline } = this.show;
    const put = (selector, text, value) => {
      setText(find(selector, node), text);
      if (value !== undefined) find(selector, node).dataset.tone = tone(value);
    };
    const [net, skill] = [timeline.netOf(seat, frame), timeline.skillOf(seat, frame)];
    const [, tokens, cost] = seat.usage.at(frame) ?? [];
    const stderr = frame === timeline.last ? timeline.skill.final[seat.index]?.stderr : null;
    const [illegal, unreadable] = seat.faults.at(frame) ?? [];
    const faults = [illegal && `${illegal} illegal`, unreadable && `${unreadable} unreadable`].filter(Boolean);
    const spent = [tokens && `${compact(tokens)} tokens`, cost && dollars(cost)].filter(Boolean);
    node.style.transform = `translateY(${row * ROW}px)`;
    node.dataset.state = timeline.stateOf(seat, frame);
    node.classList.toggle("on", seat === this.show.seat);
    put(".rank", String(rank));
    put(".doing", [node.dataset.state, seat.alias, ...faults, ...spent].filter(Boolean).join(" · "));
    put(".chips", chips(seat.score.at(frame)));
    put(".net", signed(net), net);
    put(".skill span", estimate(skill), skill);
    put(".skill small", stderr == null ? "" : `± ${rough(stderr).toLocaleString("en-US")}`);
  }
}
