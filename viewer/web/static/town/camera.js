// What part of the town is in sight. It follows the action until the viewer pans or zooms.

import { sizeOf } from "../dom.js";
import { LOT } from "./layout.js";

const MOST_ZOOM = 3.2;
const MOST_FIT = 1.9;
/** The camera follows at most so many lots, or nobody could tell what goes on in them. */
const MOST_LOTS = 56;
const GLIDE_MS = 380;
const LINGER_MS = 4000;
const DRAG_PIXELS = 5;

/** The middle of a view of this `span`, moved so that it shows as much of the town as it can. */
const within = (middle, from, to, span) =>
  span >= to - from ? (from + to) / 2 : Math.max(from + span / 2, Math.min(to - span / 2, middle));

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** "follow", "whole" or "free". */
  mode = "follow";
  moving = false;
  heldFor = 0;

  /** `onClick` gets a point of the world. */
  constructor(canvas, onChange, onClick) {
    this.canvas = canvas;
    this.onChange = onChange;
    this.size = sizeOf(canvas, onChange);
    let press = null;
    canvas.onpointerdown = (event) => {
      press = { x: event.clientX, y: event.clientY, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!press) return;
      const [across, down] = [event.clientX - press.x, event.clientY - press.y];
      if (!press.dragged && Math.hypot(across, down) < DRAG_PIXELS) return;
      press = { x: event.clientX, y: event.clientY, dragged: true };
      this.move(this.x - across / this.scale, this.y - down / this.scale, this.scale);
    };
    canvas.onpointerup = (event) => {
      if (press && !press.dragged) onClick(this.toWorld(event.offsetX, event.offsetY));
      press = null;
    };
    canvas.onpointercancel = () => (press = null);
    const onWheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), this.toWorld(event.offsetX, event.offsetY));
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  /**
   * Called before each drawing, with the bounds of the town and of the action, and the `heart` of the action in case
   * it is too wide to show. With no time `passed`, it jumps.
   */
  frame(town, action, heart, passed) {
    Object.assign(this, this.size);
    this.leastScale = this.fit(town).scale;
    this.canvas.style.touchAction = this.mode === "free" ? "none" : "pan-y";
    this.moving = false;
    if (this.mode === "free") {
      this.x = Math.max(town.left, Math.min(town.right, this.x));
      this.y = Math.max(town.top, Math.min(town.bottom, this.y));
      return;
    }
    const goal = this.fit(this.mode === "follow" ? this.linger(action, passed) : town);
    const least = Math.min(0.5, Math.sqrt((this.width * this.height) / (MOST_LOTS * LOT.width * LOT.height)));
    if (this.mode === "follow" && goal.scale < least) Object.assign(goal, { x: heart.x, y: heart.y, scale: least });
    goal.x = within(goal.x, town.left, town.right, this.width / goal.scale);
    goal.y = within(goal.y, town.top, town.bottom, this.height / goal.scale);
    const far = Math.hypot(goal.x - this.x, goal.y - this.y) + 500 * Math.abs(Math.log(goal.scale / this.scale));
    this.moving = passed !== null && far > 1.5;
    const share = this.moving ? 1 - Math.exp(-passed / GLIDE_MS) : 1;
    for (const part of ["x", "y", "scale"]) this[part] = this[part] * (1 - share) + goal[part] * share;
  }

  /** The view widens at once to hold the action, but narrows only after a while, or it would never stand still. */
  linger(action, passed) {
    const { left, right, top, bottom } = this.held ?? action;
    const holds = action.left >= left && action.right <= right && action.top >= top && action.bottom <= bottom;
    this.heldFor += passed;
    if (!this.held || passed === null || !holds || this.heldFor > LINGER_MS) Object.assign(this, { held: action, heldFor: 0 });
    return this.held;
  }

  fit({ left, right, top, bottom }) {
    const scale = Math.max(0.01, Math.min(MOST_FIT, this.width / (right - left), this.height / (bottom - top)));
    return { x: (left + right) / 2, y: (top + bottom) / 2, scale };
  }

  setMode(mode) {
    this.mode = mode;
    this.onChange();
  }

  move(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.setMode(scale > this.leastScale ? "free" : "whole");
  }

  zoom(factor, around = this) {
    const scale = Math.max(this.leastScale, Math.min(MOST_ZOOM, this.scale * factor));
    const kept = this.scale / scale;
    this.move(around.x + (this.x - around.x) * kept, around.y + (this.y - around.y) * kept, scale);
  }

  toWorld(x, y) {
    return { x: this.x + (x - this.width / 2) / this.scale, y: this.y + (y - this.height / 2) / this.scale };
  }

  toScreen(x, y) {
    return { x: this.width / 2 + (x - this.x) * this.scale, y: this.height / 2 + (y - this.y) * this.scale };
  }

  get view() {
    const [from, to] = [this.toWorld(0, 0), this.toWorld(this.width, this.height)];
    return { left: from.x, top: from.y, right: to.x, bottom: to.y };
  }

  /** Makes `pen` draw in the world's units. */
  aim(pen) {
    pen.translate(this.width / 2, this.height / 2);
    pen.scale(this.scale, this.scale);
    pen.translate(-this.x, -this.y);
  }
}
