// Where things stand. The lobby is a square in the middle, and each other place gets the next free lot around it.

import { TURN } from "./paint.js";

export const LOT = { width: 224, height: 188 };
export const STREET = 30;
/** A table's centre, below its lot's. */
export const TABLE_Y = 8;

/** The first `count` lots, in an order that fills a view of this shape. A new place never moves an old one. */
export function lots(count, aspect) {
  const reach = Math.ceil(Math.sqrt(count * Math.max(aspect, 1 / aspect))) + 1;
  const all = [];
  for (let row = -reach; row <= reach; row++) {
    for (let column = -reach; column <= reach; column++) {
      const [across, down] = [(Math.abs(column - 0.25) + 0.25) * LOT.width, (Math.abs(row + 0.25) + 0.25) * LOT.height];
      const ring = column || row ? Math.max(across / aspect, down) : 0;
      all.push({ column, row, x: column * LOT.width, y: row * LOT.height, ring, distance: Math.hypot(across, down) });
    }
  }
  return all.sort((a, b) => a.ring - b.ring || a.distance - b.distance).slice(0, count);
}

export function bounds(all) {
  const [xs, ys] = [all.map((lot) => lot.x), all.map((lot) => lot.y)];
  const [across, down] = [(LOT.width + STREET) / 2 + 6, (LOT.height + STREET) / 2 + 6];
  return { left: Math.min(...xs) - across, right: Math.max(...xs) + across, top: Math.min(...ys) - down, bottom: Math.max(...ys) + down };
}

/** Rings around the middle of a lot. Figures shrink as the crowd grows. */
function inRings(lot, slot, count, inner, outer) {
  const rings = Math.ceil(Math.sqrt(count / 12));
  const shares = Array.from({ length: rings }, (_, ring) => (rings === 1 ? 0.75 : ring / (rings - 1)));
  const radii = shares.map((share) => inner.map((radius, axis) => radius + share * (outer[axis] - radius)));
  const total = radii.reduce((sum, [across]) => sum + across, 0);
  let first = 0;
  for (const [ring, [across, down]] of radii.entries()) {
    const room = ring === rings - 1 ? count - first : Math.round((count * across) / total);
    if (slot < first + room) {
      const angle = TURN * ((slot - first + (room % 2 ? 0 : 0.5)) / room - 0.25) + ring * 0.2;
      const size = Math.min(1, 2.9 / Math.sqrt(count));
      return { x: lot.x + across * Math.cos(angle), y: lot.y + 12 + down * Math.sin(angle), size, angle };
    }
    first += room;
  }
}

export const lobbySpot = (lot, slot, count) => inRings(lot, slot, count, [46, 36], [84, 62]);
export const tableSpot = (lot, slot, count) => inRings(lot, slot, count, [58, 26], count > 12 ? [78, 48] : [68, 38]);

/** The corners of a walk: out of the door, along the streets, and in at the other door. */
export function route(from, to, start, end) {
  const door = (lot) => ({ x: lot.x, y: lot.y + LOT.height / 2 - STREET });
  const street = (lot, x = lot.x) => ({ x, y: lot.y + LOT.height / 2 + 4 });
  const avenue = from.x + ((to.x >= from.x ? 1 : -1) * LOT.width) / 2;
  const turns = from.row === to.row ? [] : [street(from, avenue), street(to, avenue)];
  return [start, door(from), street(from), ...turns, street(to), door(to), end];
}

export function along(corners, share) {
  const legs = corners.slice(1).map((to, leg) => Math.hypot(to.x - corners[leg].x, to.y - corners[leg].y));
  let left = share * legs.reduce((sum, length) => sum + length);
  for (const [leg, length] of legs.entries()) {
    const [from, to] = [corners[leg], corners[leg + 1]];
    if (length && left <= length) {
      const part = left / length;
      return { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part, gaze: (to.x - from.x) / length };
    }
    left -= length;
  }
  return { ...corners.at(-1), gaze: 0 };
}
