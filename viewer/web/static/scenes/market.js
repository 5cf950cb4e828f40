// A market: the standing bids and asks, and the price of each trade so far.

import { el, reconcile, seatName } from "../dom.js";
import { countUpTo } from "../timeline.js";
import { chips } from "../words.js";

const MOST_ORDERS = 10;
const MOST_TRADES = 120;

function side(kind, title, orders, colors) {
  const order = ([name, price]) => el(".order", { style: { color: colors.get(name) ?? "" } }, seatName(name), el("b", chips(price)));
  const rest = orders.length > MOST_ORDERS ? `and ${orders.length - MOST_ORDERS} more` : orders.length ? "" : "none";
  return el(`.${kind}`, el("h4", title), orders.slice(0, MOST_ORDERS).map(order), rest && el("small", rest));
}

/** One dot for each trade, with a rule where a round ended. */
function prices(place, made) {
  const first = Math.max(0, made - MOST_TRADES);
  const [values, frames] = [place.price.values.slice(first, made), place.price.frames.slice(first, made)];
  if (!values.length) return el(".prices", el("h4", "Trades"), el("small", "none yet"));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const dot = (price, at) =>
    el(
      `span.${at && place.result.at(frames[at]) !== place.result.at(frames[at - 1]) ? "new-round" : ""}`,
      { title: chips(price) },
      el("i", { style: { bottom: `${high > low ? (100 * (price - low)) / (high - low) : 50}%` } }),
    );
  return el(
    ".prices",
    el("h4", "Trades · the last at ", el("b", chips(values.at(-1)))),
    el(".trades", el(".scale", el("small", chips(high)), el("small", chips(low))), values.map(dot)),
  );
}

export function drawMarket(root, timeline, place, frame) {
  const { value, since } = place?.book.change(frame) ?? {};
  const [bids, asks] = value ?? [[], []];
  const made = place ? countUpTo(place.price.frames, frame) : 0;
  const book = () => {
    const colors = new Map(timeline.seats.map((seat) => [seat.name, seat.color]));
    return el(".book", side("bids", "Bids", bids, colors), side("asks", "Asks", asks, colors));
  };
  const items = place ? [[`book ${place.index} ${since}`, book], [`prices ${place.index} ${made}`, () => prices(place, made)]] : [];
  reconcile(root, items, ([key]) => key, ([, build]) => build());
}
