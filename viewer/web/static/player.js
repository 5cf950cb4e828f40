// The moment that is on show, and how it moves.

import { countUpTo } from "./timeline.js";

export const SPEEDS = [0.5, 1, 2, 4, 8, 16, 64, 256];
/** A live view that is further behind than this many beats hurries to catch up. */
const LIVE_SLACK = 2500;

export class Player {
  frame = 0;
  /** The replay's clock, in the milliseconds of `frames.beat`. */
  beat = 0;
  /** Milliseconds for which `beat` has stood still. Walks and wins play out in them. */
  rest = Infinity;
  playing = false;
  /** Whether it keeps up with a live floor, whatever the speed. */
  following = false;
  /** Whether it has gone to the end, and so goes on when more comes: the rest of a long log, or a resumed floor. */
  awaitsEnd = false;
  speed = 1;

  constructor(timeline, onChange) {
    this.timeline = timeline;
    this.onChange = onChange;
  }

  get atEnd() {
    return this.frame >= this.timeline.last;
  }

  tick(milliseconds) {
    const { frames, last, status } = this.timeline;
    if (this.awaitsEnd && !status.loading && (status.live || !this.atEnd)) this.toEnd();
    if (!this.playing || this.atEnd) {
      this.rest += milliseconds;
      if (this.playing && status.live) this.following = true;
      else if (this.playing && !status.loading) this.toEnd();
      return;
    }
    const behind = frames.beat[last] - this.beat;
    const speed = this.following ? Math.max(1, (behind / LIVE_SLACK) ** 2) : this.speed;
    this.beat += Math.min(behind, milliseconds * speed);
    const frame = countUpTo(frames.beat, this.beat) - 1;
    this.rest = frame === this.frame && this.rest ? this.rest + milliseconds : 0;
    this.frame = frame;
  }

  /** Milliseconds of animation since `frame` was shown. */
  age(frame) {
    return this.beat - this.timeline.frames.beat[frame] + this.rest;
  }

  seek(frame, { animate = false } = {}) {
    this.frame = Math.max(0, Math.min(this.timeline.last, frame));
    this.beat = this.timeline.frames.beat[this.frame];
    this.rest = animate || this.playing ? 0 : Infinity;
    this.following = this.awaitsEnd = false;
    this.onChange();
  }

  show(frame) {
    this.playing = false;
    this.seek(frame);
  }

  /** To the next frame that `counts`, and by default to the next that has words. */
  step(direction, counts = (frame) => this.timeline.frames.text[frame]) {
    let frame = this.frame + direction;
    while (frame > 0 && frame < this.timeline.last && !counts(frame)) frame += direction;
    this.playing = false;
    this.seek(frame, { animate: direction > 0 });
  }

  toEnd() {
    this.playing = this.timeline.status.live;
    this.seek(this.timeline.last, { animate: this.atEnd && this.rest < Infinity });
    this.following = this.playing;
    this.awaitsEnd = !this.playing;
  }

  play() {
    this.playing = true;
    this.awaitsEnd = false;
    if (this.atEnd && !this.timeline.status.live) this.seek(0);
    this.rest = 0;
    this.onChange();
  }

  pause() {
    this.playing = this.following = this.awaitsEnd = false;
    this.onChange();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  setSpeed(speed) {
    this.speed = speed;
    this.onChange();
  }

  shiftSpeed(direction) {
    this.setSpeed(SPEEDS[SPEEDS.indexOf(this.speed) + direction] ?? this.speed);
  }
}
