// One table from close by: the pinned one, that of the open dossier's seat, or else one where much is going on.

import { el, find, reconcile, seatName, setText } from "../dom.js";
import { portrait } from "../town/figure.js";
import { LOBBY } from "../timeline.js";
import { brief, estimate, placeTitle, plural, rough, signed, tone } from "../words.js";
import { card, stack } from "./cards.js";

const MOST_SEATS = 8;

function hand(node, cards) {
  node.classList.toggle("many", cards.length > 5);
  reconcile(node, [...cards.entries()], String, ([, text]) => card(text));
}

export class Table {
  constructor(show) {
    this.show = show;
    this.root = find("#table");
    this.board = el(".board");
    this.pot = el(".pot");
    this.honors = el(".honors");
    this.seats = el(".seats");
    find(".stage", this.root).append(el(".felt", this.board, this.pot, this.honors), this.seats);
    find(".unpin", this.root).onclick = () => show.pickPlace(null);
  }

  choose(company, frame) {
    const { timeline, place, seat, watched } = this.show;
    if (place) return place;
    if (seat?.place.at(frame) > LOBBY) return timeline.places[seat.place.at(frame)];
    const size = (table) => company.get(table?.index)?.length ?? 0;
    const tables = timeline.places.filter((table) => table.index !== LOBBY && size(table));
    // The table on show stays unless another has more company, so that the view does not flit about.
    return tables.reduce((best, table) => (size(table) > size(best) ? table : best), size(watched) ? watched : null);
  }

  draw(frame) {
    const { timeline } = this.show;
    const company = timeline.company(frame);
    const place = (this.show.watched = this.choose(company, frame));
    const seats = company.get(place?.index) ?? [];
    const more = seats.length > MOST_SEATS ? ` · ${MOST_SEATS} of ${plural(seats.length, "seat")}` : "";
    const said = seats.length ? place.line.at(frame) : null;
    find(".unpin", this.root).hidden = !this.show.place;
    setText(find(".where", this.root), place ? placeTitle(place) + more : "");
    setText(find(".caption", this.root), said == null ? this.idleWords(place, frame) : brief(timeline.frames.text[said]));

    const board = Object.entries(place?.board.at(frame) ?? {}).filter(([, cards]) => cards.length);
    reconcile(this.board, board, ([holder]) => holder, ([holder]) => el(".holder", el("small", holder), el(".hand")));
    board.forEach(([, cards], index) => hand(find(".hand", this.board.children[index]), cards));
    reconcile(this.pot, [place?.pot.at(frame)].filter(Boolean), String, (pot) => stack(pot, "Pot "));

    reconcile(this.honors, place ? [] : this.winners(frame), ([title]) => title, ([title, seat, figure]) =>
      el("button", { onclick: () => this.show.pickSeat(seat) }, portrait(seat), el("small", title), seatName(seat.name), el("b", figure)),
    );

    const picked = seats.indexOf(this.show.seat);
    const shown = seats.slice(Math.max(0, picked + 1 - MOST_SEATS)).slice(0, MOST_SEATS);
    this.root.classList.toggle("several", shown.length > 2);
    this.root.classList.toggle("crowded", shown.length > 4);
    reconcile(this.seats, shown, (seat) => seat.index, (seat) => this.build(seat));
    shown.forEach((seat, slot) => this.fill(this.seats.children[slot], seat, slot, shown.length, frame));
  }

  /** Once the floor has ended, the empty table names who has most chips and who has most skill. */
  winners(frame) {
    const { timeline } = this.show;
    if (!timeline.floor.ending.at(frame)) return [];
    const richest = timeline.leader(frame);
    const [best, second] = Object.entries(timeline.skill.final).sort(([, a], [, b]) => b.value - a.value);
    const error = best?.[1].stderr == null ? "" : ` ± ${rough(best[1].stderr)}`;
    return [
      richest && ["Most chips", richest, signed(timeline.netOf(richest, frame))],
      best && best[1].value !== second?.[1].value && ["Most skill", timeline.seats[best[0]], estimate(best[1].value) + error],
    ].filter(Boolean);
  }

  idleWords(place, frame) {
    if (place) return this.show.timeline.company(frame).has(place.index) ? "" : "Nobody is at this table.";
    return this.show.timeline.floor.ending.at(frame) ? "The tables have closed." : "Nobody is at a table.";
  }

  build(seat) {
    const plate = el("button.plate", { title: seat.name, onclick: () => this.show.pickSeat(seat) });
    plate.append(portrait(seat), seatName(seat.name));
    return el(".player", { style: { "--seat": seat.color } }, el(".holding", el(".hand"), el(".stake")), plate);
  }

  /** Two rows that face each other, filled clockwise from the bottom left. */
  fill(node, seat, slot, count, frame) {
    const below = Math.ceil(count / 2);
    const top = slot >= below;
    const [column, columns] = top ? [slot - below, count - below] : [below - 1 - slot, below];
    node.classList.toggle("top", top);
    node.classList.toggle("thinking", seat.state.at(frame) === "thinking");
    node.style.left = `${(100 * column) / columns}%`;
    node.style.width = `${100 / columns}%`;
    hand(find(".hand", node), seat.cards.at(frame) ?? []);
    const [net, bet] = [seat.net.at(frame), seat.bet.at(frame)];
    reconcile(find(".stake", node), net == null && !bet ? [] : [[net, bet]], String, () =>
      net == null ? stack(bet) : el(`span.result.${tone(net)}`, signed(net)),
    );
  }
}
