// Shapes, and a cache of pictures, for everything that is drawn in the town.

export const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", sans-serif';
export const TURN = Math.PI * 2;

export function box(pen, color, x, y, width, height, radius = 0) {
  pen.fillStyle = color;
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

export function oval(pen, color, x, y, across, down = across) {
  pen.fillStyle = color;
  pen.beginPath();
  pen.ellipse(x, y, across, down, 0, 0, TURN);
  pen.fill();
}

export function polygon(pen, color, ...corners) {
  pen.fillStyle = color;
  pen.beginPath();
  for (const [x, y] of corners) pen.lineTo(x, y);
  pen.fill();
}

/** `color` is six hex digits, and `strength` two more. */
export function glow(pen, color, strength, x, y, radius) {
  const light = pen.createRadialGradient(x, y, 0, x, y, radius);
  light.addColorStop(0, color + strength);
  light.addColorStop(1, `${color}00`);
  oval(pen, light, x, y, radius);
}

export function write(pen, color, text, x, y, size, weight = 600) {
  Object.assign(pen, { fillStyle: color, font: `${weight} ${size}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  pen.fillText(text, x, y);
}

export function widthOf(pen, text, size, weight = 600) {
  pen.font = `${weight} ${size}px ${FONT}`;
  return pen.measureText(text).width;
}

/** A number from 0 to 1 that depends on nothing but its arguments, so the town is the same on every visit. */
export function noise(...parts) {
  let hash = 2166136261;
  for (const letter of parts.join()) hash = Math.imul(hash ^ letter.codePointAt(0), 16777619);
  hash = Math.imul(hash ^ (hash >>> 15), 2246822507);
  return ((hash ^ (hash >>> 13)) >>> 0) / 2 ** 32;
}

export const pick = (choices, ...parts) => choices[Math.floor(noise(...parts) * choices.length)];

const MOST_STAMPS = 600;
const stamps = new Map();

/** Draws what `paint` paints within `reach` of its origin. It is painted once for each `name` and sharpness. */
export function stamp(pen, name, x, y, reach, paint) {
  const sharpness = Math.min(6, 2 ** (Math.ceil(Math.log2(pen.getTransform().a) * 2) / 2));
  const key = `${name} ${sharpness}`;
  if (!stamps.has(key)) {
    if (stamps.size > MOST_STAMPS) stamps.clear();
    const size = Math.ceil(2 * reach * sharpness);
    const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
    const own = canvas.getContext("2d");
    own.setTransform(size / (2 * reach), 0, 0, size / (2 * reach), size / 2, size / 2);
    paint(own);
    stamps.set(key, canvas);
  }
  pen.drawImage(stamps.get(key), x - reach, y - reach, 2 * reach, 2 * reach);
}
