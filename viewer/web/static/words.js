// Numbers and names as people read them.

const format = (options) => new Intl.NumberFormat("en-US", options).format;
const whole = format({ maximumFractionDigits: 0 });
const cents = format({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const short = format({ notation: "compact", maximumFractionDigits: 1 });

export const UNKNOWN = "–";
export const count = whole;
export const chips = (value) => (value == null ? UNKNOWN : (Number.isInteger(value) ? whole : cents)(value));
export const compact = (value) => (value == null ? UNKNOWN : short(value));
export const dollars = (value) => (value == null ? UNKNOWN : `$${value.toFixed(value < 1 ? 4 : 2)}`);
export const plural = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const tone = (value) => (value >= 0.005 ? "up" : value <= -0.005 ? "down" : "level");

/** An estimate needs no cents unless it is small. */
export const rough = (value) => (Math.abs(value) >= 10 ? Math.round(value) : Math.round(value * 10) / 10);

export function signed(value) {
  if (value == null) return UNKNOWN;
  const size = Math.round(Math.abs(value) * 100) / 100;
  return size ? (value > 0 ? "+" : "−") + chips(size) : "0";
}

export const estimate = (value) => (value == null ? UNKNOWN : signed(rough(value)).replace(/(\.\d)0$/, "$1"));

export function clock(seconds) {
  const total = Math.max(0, Math.floor(seconds));
  const two = (part) => String(part).padStart(2, "0");
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  return hours ? `${hours}:${two(minutes)}:${two(total % 60)}` : `${minutes}:${two(total % 60)}`;
}

export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** `kuhn-poker/2` is "Kuhn poker #2", and the first of its kind needs no number. */
export function placeTitle(place) {
  return capital(place.name.replace(/\/1$/, "").replace(/\/(\d+)$/, " #$1").replace(/[-_]+/g, " "));
}

/** Cuts the middle, since seats often differ only at their ends. */
export function shorten(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const tail = Math.floor(most / 3);
  return `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}`;
}

/** Shortens very long names, which would leave no room on a line for what happened. */
export const brief = (text) => text.replace(/[\w.-]{37,}/g, (word) => shorten(word, 24));

const SUITS = { s: "♠", h: "♥", d: "♦", c: "♣" };

/** A playing card's face, or null for any other text. */
export function cardFace(card) {
  if (!/^[2-9TJQKA][shdc]$/.test(card)) return null;
  return { rank: card[0] === "T" ? "10" : card[0], suit: `${SUITS[card[1]]}\ufe0e`, red: "hd".includes(card[1]) };
}
