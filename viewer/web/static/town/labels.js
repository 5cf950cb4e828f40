// Signs, names and speech. They keep their size at any zoom, and one that would cover another is left out.

import { placeTitle, shorten, signed } from "../words.js";
import { HEIGHT } from "./figure.js";
import { box, oval, polygon, widthOf, write } from "./paint.js";

export class Labels {
  taken = [];

  constructor(pen, camera) {
    this.pen = pen;
    this.camera = camera;
    this.size = Math.round(Math.max(10, Math.min(14, camera.scale * 13.5))); // each new size costs a new font
  }

  /** Says whether there was room. */
  tag(text, x, y, { ink, paper, size = this.size, weight = 600 }) {
    const [width, height] = [widthOf(this.pen, text, size, weight) + size, size + 6];
    const apart = (other) => 2 * Math.abs(other.x - x) >= other.width + width || 2 * Math.abs(other.y - y) >= other.height + height;
    if (!this.taken.every(apart)) return false;
    this.taken.push({ x, y, width, height });
    box(this.pen, paper, x - width / 2, y - height / 2, width, height, height / 2.6);
    write(this.pen, ink, text, x, y + 0.5, size, weight);
    return true;
  }

  sign(place, lot, open) {
    const { scale } = this.camera;
    if (scale < (open ? 0.4 : 0.55)) return;
    const { x, y } = this.camera.toScreen(lot.x, lot.y + (open ? -78 : -14));
    const text = shorten(placeTitle(place), Math.floor((scale * (open ? 380 : 320)) / this.size));
    this.tag(text, x, y, open ? { ink: "#2b1c08", paper: "#ffd98a" } : { ink: "#ddd9ea", paper: "#12162a66", weight: 500, size: this.size - 1 });
  }

  /** Under the feet, or else on the side that is away from the table and its cards. */
  name({ seat, x, y, size, seated, angle, from }, picked, company) {
    const { scale } = this.camera;
    const cramped = from === undefined && company > (seated ? 2 : 4);
    if (scale * size < (cramped ? 1.05 : 0.45) && !picked) return;
    const text = shorten(seat.name, 18);
    const style = picked ? { ink: "#12162a", paper: seat.color } : { ink: seat.color, paper: "#12162ae0" };
    let point = this.camera.toScreen(x, y + 2);
    if (seated && company <= 2) point = this.camera.toScreen(x, y + (company === 1 ? 64 : 22));
    else if (seated && Math.sin(angle) < 0.3) {
      const side = Math.cos(angle) < -0.1 ? -1 : 1;
      point = this.camera.toScreen(x + side * 13 * size, y - 22 * size);
      point.x += (side * (widthOf(this.pen, text, this.size - 1) + this.size)) / 2;
      point.y -= this.size * 0.75;
    }
    const feet = this.camera.toScreen(x, y).x;
    if (feet >= 0 && feet <= this.camera.width) {
      const reach = (widthOf(this.pen, text, this.size - 1) + this.size) / 2 + 2;
      const inside = Math.max(reach, Math.min(this.camera.width - reach, point.x));
      // A name that the window's edge would cut goes under the feet, where it hides no face.
      if (inside !== point.x) point = { x: inside, y: company <= 2 ? point.y : this.camera.toScreen(x, y + 2).y };
    }
    this.tag(text, point.x, point.y + this.size * 0.75, { ...style, size: this.size - 1 });
  }

  /** Over the head, or beside it where a sign or a neighbour is in the way. */
  bubble(text, { x, y, size, crowned }, style) {
    const { pen, camera } = this;
    const top = camera.toScreen(x, y - (HEIGHT + (crowned ? 9 : 3)) * size);
    const middle = top.y - this.size;
    if (this.tag(text, top.x, middle, style)) {
      return polygon(pen, style.paper, [top.x - 4, middle + this.size / 2 + 2], [top.x + 4, middle + this.size / 2 + 2], [top.x, top.y + 2]);
    }
    const ear = camera.toScreen(x + 15 * size, y - 26 * size);
    if (this.tag(text, ear.x + 4 + (widthOf(pen, text, this.size, style.weight) + this.size) / 2, ear.y, style)) {
      polygon(pen, style.paper, [ear.x + 6, ear.y - 4], [ear.x + 6, ear.y + 4], [ear.x - 1, ear.y]);
    }
  }

  speech(figure, time) {
    const { pen, camera } = this;
    const { x, y, size, says, net, thinking } = figure;
    if (camera.scale * size < 0.4) return;
    if (net) {
      const colors = net > 0 ? { ink: "#06281a", paper: "#62e6a6" } : { ink: "#35090f", paper: "#ff8f98" };
      this.bubble(signed(net), figure, { ...colors, weight: 800 });
    } else if (says) {
      this.bubble(shorten(says, 20), figure, { ink: "#1c2136", paper: "#ffffff" });
    } else if (thinking) {
      const ear = camera.toScreen(x - 13 * size, y - 30 * size);
      box(pen, "#ffffffe8", ear.x - 24, ear.y - 8, 22, 12, 6);
      oval(pen, "#ffffffe8", ear.x - 1, ear.y + 5, 1.8);
      for (const dot of [0, 1, 2]) oval(pen, "#4b506a", ear.x - 18 + dot * 5, ear.y - 2 - Math.max(0, Math.sin(time / 180 - dot)) * 1.5, 1.5);
    }
  }
}
