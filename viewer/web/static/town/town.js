// Draws the town, back to front, and turns clicks on it into picks.

import { el, find, prepare } from "../dom.js";
import { LOBBY } from "../timeline.js";
import { Camera } from "./camera.js";
import { CHEER_MS, figures } from "./crowd.js";
import { drawLayout } from "./felt.js";
import { HEIGHT, drawFigure } from "./figure.js";
import { drawRoof, drawRoom, drawTable } from "./house.js";
import { Labels } from "./labels.js";
import { LOT, TABLE_Y, bounds, lots } from "./layout.js";
import { TURN, oval } from "./paint.js";
import { drawScenery } from "./scenery.js";

const OPAQUE = { alpha: false };
const ROOF_MS = 350;
/** How far a house or a figure shows beyond its middle. */
const REACH = LOT.width / 2;
/** Below this scale cards cannot be seen, and a figure is a dot. */
const FAR = 0.18;
/** Open houses in sight. */
const CROWD = 32;

export class Town {
  lots = [];
  figures = [];
  /** By place: 0 with the roof on, 1 with it off. */
  open = [];
  backdrop = el("canvas");

  constructor(show) {
    this.show = show;
    this.canvas = find("#town canvas");
    this.camera = new Camera(this.canvas, () => show.touch(), (point) => this.pick(point));
    for (const button of document.querySelectorAll("#town [data-zoom]")) {
      button.onclick = () => this.camera.zoom(Number(button.dataset.zoom));
    }
    this.modes = document.querySelectorAll("#town [data-mode]");
    for (const button of this.modes) button.onclick = () => this.camera.setMode(button.dataset.mode);
  }

  pick({ x, y }) {
    const distance = (figure) => Math.hypot(figure.x - x, figure.y - (HEIGHT / 2) * figure.size - y);
    const [nearest] = this.figures.toSorted((a, b) => distance(a) - distance(b));
    if (nearest && distance(nearest) < Math.max(24 * nearest.size, 10 / this.camera.scale)) return this.show.pickSeat(nearest.seat);
    const place = this.lots.findIndex((lot) => 2 * Math.abs(lot.x - x) < LOT.width && 2 * Math.abs(lot.y - y) < LOT.height);
    this.show.pickPlace(place > LOBBY ? this.show.timeline.places[place] : null);
  }

  /** A town in which nothing moves is not drawn again. */
  draw(passed, stale) {
    const { timeline, player } = this.show;
    const { camera } = this;
    if (!stale && !player.playing && !camera.moving && player.rest > 2 * CHEER_MS) return;
    this.arrange();
    const company = timeline.company(player.frame);
    const everyone = figures(this.show, this.lots, company);
    camera.frame(this.bounds, this.action(everyone), this.lots[this.show.watched?.index ?? LOBBY], player.rest === Infinity ? null : passed);
    for (const button of this.modes) button.classList.toggle("on", button.dataset.mode === camera.mode);
    const pen = prepare(this.canvas, camera, OPAQUE);
    this.drawBackdrop(pen);
    const { left, right, top, bottom } = camera.view;
    const inSight = ({ x, y }) => x > left - REACH && x < right + REACH && y > top - REACH && y < bottom + REACH;
    const houses = timeline.places.filter((place) => place.index !== LOBBY && inSight(this.lots[place.index]));
    this.figures = everyone.filter(inSight).sort((a, b) => a.y - b.y);

    pen.save();
    camera.aim(pen);
    const seated = Map.groupBy(this.figures, (figure) => (figure.seated ? figure.place : LOBBY));
    for (const place of houses) {
      const [wanted, was] = [company.has(place.index) ? 1 : 0, this.open[place.index]];
      const step = was === undefined || player.rest === Infinity ? 1 : (passed * player.speed) / ROOF_MS;
      this.open[place.index] = (was ?? 0) + Math.max(-step, Math.min(step, wanted - (was ?? 0)));
      this.drawHouse(pen, place, seated.get(place.index) ?? []);
    }
    for (const figure of seated.get(LOBBY) ?? []) this.drawSeat(pen, figure);
    pen.restore();
    this.drawLabels(pen, houses, company);
  }

  arrange() {
    const { show } = this;
    // The window's shape and not the canvas's, or opening a dossier would rebuild the town.
    const aspect = innerWidth < 900 ? 1 : 1.75;
    if (this.lots.length !== show.timeline.places.length || aspect !== this.aspect) {
      Object.assign(this, { aspect, lots: lots(show.timeline.places.length, aspect) });
      this.bounds = bounds(this.lots);
    }
  }

  /** The bounds of the open dossier's seat, or else of the pinned table, or else of all who still play. */
  action(everyone) {
    const { seat, place, player } = this.show;
    if (place && !seat) return bounds([this.lots[place.index]]);
    const active = everyone.filter((figure) => (seat ? figure.seat === seat : figure.seat.state.at(player.frame) !== "out"));
    const places = new Set((active.length ? active : everyone).flatMap((figure) => [figure.place, figure.from ?? figure.place]));
    return bounds([...places].map((index) => this.lots[index]));
  }

  drawBackdrop(pen) {
    const { x, y, scale, width, height, view } = this.camera;
    const key = [x, y, scale, width, height, this.lots.length, this.aspect, devicePixelRatio].join();
    if (key !== this.backdropKey) {
      const own = prepare(this.backdrop, this.camera, OPAQUE);
      this.camera.aim(own);
      drawScenery(own, view, this.lots);
    }
    this.backdropKey = key;
    pen.drawImage(this.backdrop, 0, 0, width, height);
  }

  drawHouse(pen, place, seated) {
    const [lot, open, { frame }] = [this.lots[place.index], this.open[place.index], this.show.player];
    const middle = lot.y + TABLE_Y;
    drawRoom(pen, place, lot, open);
    if (place === this.show.watched && open === 1) {
      Object.assign(pen, { strokeStyle: "#ffd98a", lineWidth: Math.max(2, 1.5 / this.camera.scale) });
      pen.beginPath();
      pen.roundRect(lot.x - 89, lot.y - 69, 178, 140, 8);
      pen.stroke();
    }
    for (const figure of seated) if (figure.y <= middle) this.drawSeat(pen, figure);
    if (open > 0.5) {
      drawTable(pen, place, lot);
      if (this.camera.scale >= FAR) drawLayout(pen, place, lot, seated, frame);
    }
    for (const figure of seated) if (figure.y > middle) this.drawSeat(pen, figure);
    drawRoof(pen, place, lot, open);
  }

  drawSeat(pen, figure) {
    const { seat, x, y, net, cheer } = figure;
    if (this.camera.scale * figure.size < FAR && seat !== this.show.seat) {
      return oval(pen, seat.color, x, y - (HEIGHT / 2) * figure.size, Math.max(16 * figure.size, 1 / this.camera.scale));
    }
    // In a large town a figure is drawn above its size, or it would be a speck.
    const size = figure.size * Math.max(1, Math.min(1.7, 0.5 / this.camera.scale));
    const cheering = net > 0 && cheer < 1;
    pen.save();
    pen.translate(x, y);
    pen.scale(size, size);
    if (seat === this.show.seat) oval(pen, "#ffffffcc", 0, -1, 16, 7.5);
    oval(pen, "#00000038", 0, -1, 11, 4);
    for (let coin = 0; cheering && coin < 8; coin++) {
      const angle = TURN * (0.5 + coin / 14);
      oval(pen, "#ffd54d", Math.cos(angle) * 36 * cheer, -22 + Math.sin(angle) * 46 * cheer + 44 * cheer ** 2, 3 * (1 - cheer ** 3));
    }
    if (cheering) pen.translate(0, -Math.abs(Math.sin(cheer * TURN)) * 7);
    drawFigure(pen, seat, figure);
    pen.restore();
  }

  drawLabels(pen, houses, company) {
    const labels = new Labels(pen, this.camera);
    const picked = (figure) => figure.seat === this.show.seat;
    // Over a crowd, only the watched table, the leader and the winners are labelled, or labels would hide the town.
    const crowded = houses.filter((place) => company.has(place.index)).length > CROWD;
    const signed = houses.filter((place) => !crowded || place === this.show.watched);
    const named = this.figures.filter((figure) => !crowded || picked(figure) || figure.crowned || figure.net > 0);
    const byWeight = named.toSorted((a, b) => picked(b) - picked(a) || b.crowned - a.crowned);
    for (const place of signed) if (company.has(place.index)) labels.sign(place, this.lots[place.index], true);
    for (const figure of byWeight) labels.speech(figure, performance.now());
    for (const figure of byWeight) labels.name(figure, picked(figure), company.get(figure.place).length);
    for (const place of signed) if (!company.has(place.index)) labels.sign(place, this.lots[place.index], false);
  }
}
