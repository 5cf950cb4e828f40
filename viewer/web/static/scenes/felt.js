// A card table: the players in two rows, with their cards, stacks and bets, and the pot.

import { el, find, reconcile, seatName, setText } from "../dom.js";
import { portrait } from "../town/figure.js";
import { chips, plural, signed, tone } from "../words.js";
import { card, stack } from "./cards.js";

const MOST_SEATS = 8;

function hand(node, cards) {
  node.classList.toggle("many", cards.length > 5);
  reconcile(node, [...cards.entries()], String, ([, text]) => card(text));
}

export class Felt {
  constructor(show, root) {
    Object.assign(this, { show, root, board: el(".board"), pot: el(".pot"), rest: el("small.rest"), seats: el(".seats") });
    root.append(el(".felt", this.board, this.pot, this.rest), this.seats);
  }

  draw(place, frame) {
    const board = Object.entries(place?.board.at(frame) ?? {}).filter(([, cards]) => cards.length);
    reconcile(this.board, board, ([holder]) => holder, ([holder]) => el(".holder", el("small", holder), el(".hand")));
    board.forEach(([, cards], index) => hand(find(".hand", this.board.children[index]), cards));
    reconcile(this.pot, [place?.pot.at(frame)].filter(Boolean), String, (pot) => stack(pot, "Pot "));

    const seats = place ? this.show.timeline.playersAt(place, frame) : [];
    const shown = seats.slice(Math.max(0, seats.indexOf(this.show.seat) + 1 - MOST_SEATS)).slice(0, MOST_SEATS);
    setText(this.rest, seats.length > MOST_SEATS ? `${MOST_SEATS} of ${plural(seats.length, "seat")}` : "");
    this.root.classList.toggle("several", shown.length > 2);
    this.root.classList.toggle("crowded", shown.length > 4);
    reconcile(this.seats, shown, (seat) => seat, (seat) => this.build(seat));
    shown.forEach((seat, slot) => this.fill(this.seats.children[slot], seat, slot, shown.length, frame));
  }

  build(seat) {
    const isGuest = this.show.timeline.seats[seat.index] !== seat;
    const plate = el("button.plate", { title: seat.name, disabled: isGuest, onclick: () => this.show.pickSeat(seat) });
    plate.append(portrait(seat), el("span", seatName(seat.name), el("small", el("span.position"), el("span.behind"))), el("i.dealer", { title: "The button" }, "D"));
    return el(".player", { style: { "--seat": seat.color } }, el(".holding", el(".hand"), el(".stake")), plate);
  }

  /** Two rows that face each other, filled clockwise from the bottom right. */
  fill(node, seat, slot, count, frame) {
    const below = Math.ceil(count / 2);
    const top = slot >= below;
    const [column, columns] = top ? [slot - below, count - below] : [below - 1 - slot, below];
    const [cards, position, behind] = [seat.cards.at(frame), seat.position.at(frame), seat.stack.at(frame)];
    node.classList.toggle("top", top);
    node.classList.toggle("thinking", this.show.timeline.stateOf(seat, frame) === "thinking");
    node.classList.toggle("folded", cards?.length === 0);
    node.classList.toggle("on-button", position === "BTN");
    node.style.left = `${(100 * column) / columns}%`;
    node.style.width = `${100 / columns}%`;
    setText(find(".position", node), position ?? "");
    setText(find(".behind", node), behind === null ? "" : behind || seat.net.at(frame) !== null ? chips(behind) : "all in");
    hand(find(".hand", node), cards ?? []);
    const [net, bet] = [seat.net.at(frame), seat.bet.at(frame)];
    reconcile(find(".stake", node), net == null && !bet ? [] : [[net, bet]], String, () =>
      net == null ? stack(bet) : el(`span.result.${tone(net)}`, signed(net)),
    );
  }
}
