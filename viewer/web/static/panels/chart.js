// Every seat's score or skill over the floor. Its x axis is the scrubber's.

import { find, prepare, setText, sizeOf, tabs } from "../dom.js";
import { chips } from "../words.js";

const MARGIN = { left: 52, right: 12, top: 8, bottom: 10 };
/** With more seats than this, only the ends of the standings are drawn in full colour. */
const FEW = 12;
const MOST_LINES = 100;

function gridStep(span) {
  const unit = 10 ** Math.floor(Math.log10(span / 4));
  return unit * [1, 2, 5, 10].find((times) => span / (unit * times) <= 5);
}

export class Chart {
  series = "score";

  constructor(show) {
    this.show = show;
    this.root = find("#chart");
    this.root.classList.toggle("secret", Boolean(show.viewer));
    this.canvas = find("canvas", this.root);
    this.size = sizeOf(this.canvas, () => show.touch());
    tabs(this.root, "series", (series) => {
      this.series = series;
      show.touch();
    });
    this.canvas.onpointerdown = this.canvas.onpointermove = (event) => {
      if (event.buttons) show.player.show(Math.round(((event.offsetX - MARGIN.left) / this.width) * show.timeline.last));
    };
  }

  get width() {
    return Math.max(1, this.size.width - MARGIN.left - MARGIN.right);
  }

  /** Where every line begins. */
  get start() {
    return this.series === "skill" ? 0 : (this.show.timeline.start ?? 0);
  }

  draw(frame) {
    const { timeline, seat } = this.show;
    // A log that is growing is plotted again only when it has grown by enough to show.
    const length = timeline.status.live ? Math.round(Math.log(timeline.length) * 100) : timeline.length;
    const key = [this.series, length, timeline.skill, seat, this.width, this.size.height];
    if (key.some((part, index) => part !== this.key?.[index])) this.plot();
    this.key = key;
    find(".future", this.root).style.left = `${MARGIN.left + (this.width * frame) / Math.max(1, timeline.last)}px`;
  }

  lines() {
    const { timeline, seat: picked } = this.show;
    const valueOf = (seat, frame) => (this.series === "skill" ? timeline.skillOf(seat, frame) : seat.score.at(frame));
    const ranked = timeline.seats.filter((seat) => valueOf(seat, timeline.last) != null);
    ranked.sort((a, b) => valueOf(a, timeline.last) - valueOf(b, timeline.last));
    const points = Math.max(2, Math.min(timeline.length, Math.round(this.width / (ranked.length > FEW ? 4 : 1))));
    const frames = Array.from({ length: points }, (_, point) => Math.round((point * timeline.last) / (points - 1)));
    const notable = (rank) => ranked.length <= FEW || rank < 2 || rank >= ranked.length - 3;
    const hasPick = ranked.includes(picked);
    return ranked
      .map((seat, rank) => ({ seat, rank, bold: hasPick ? seat === picked : notable(rank) }))
      .filter(({ rank, bold }) => bold || rank % Math.ceil(ranked.length / MOST_LINES) === 0)
      .map((line) => ({ ...line, values: frames.map((frame) => valueOf(line.seat, frame) ?? this.start) }))
      .sort((a, b) => a.bold - b.bold);
  }

  plot() {
    const { timeline } = this.show;
    const pen = prepare(this.canvas, this.size);
    const { width, height } = this.size;
    pen.clearRect(0, 0, width, height);
    const lines = this.lines();
    find(".empty", this.root).hidden = lines.length > 0;
    setText(
      find(".empty", this.root),
      timeline.status.live ? "Skill is measured when play ends." : "No skill was recorded for this floor.",
    );
    if (!lines.length) return;

    const { start } = this;
    const low = Math.min(start - 1, ...lines.map(({ values }) => Math.min(...values)));
    const high = Math.max(start + 1, ...lines.map(({ values }) => Math.max(...values)));
    const y = (value) => MARGIN.top + ((high - value) / (high - low)) * (height - MARGIN.top - MARGIN.bottom);
    const step = gridStep(Math.max(high - low, Math.abs(high) / 1e9, 4));
    Object.assign(pen, { font: `11px ${getComputedStyle(this.root).fontFamily}`, textAlign: "right", textBaseline: "middle" });
    for (let line = Math.ceil(low / step); line * step <= high; line++) {
      pen.fillStyle = line * step === start ? "#ffffff38" : "#ffffff10";
      pen.fillRect(MARGIN.left, Math.round(y(line * step)), this.width, 1);
      pen.fillStyle = "#939cb8";
      pen.fillText(chips(line * step + 0), MARGIN.left - 8, y(line * step));
    }
    for (const { seat, values, bold } of lines) {
      Object.assign(pen, { strokeStyle: seat.color, lineJoin: "round", lineWidth: bold ? 1.75 : 1 });
      pen.globalAlpha = bold ? 1 : lines.length > FEW ? 0.16 : 0.35;
      pen.beginPath();
      values.forEach((value, point) => pen.lineTo(MARGIN.left + (this.width * point) / (values.length - 1), y(value)));
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }
}
