// The bar at the foot of the page, and the keys.

import { el, find, setText } from "./dom.js";
import { SPEEDS } from "./player.js";
import { clock, count } from "./words.js";

/** Whether the key is meant for a text box, a dialog or the browser. */
const isBusy = (event) => event.ctrlKey || event.metaKey || event.altKey || find("#keys").open || event.target.matches("input[type=search]");

export class Controls {
  constructor(show) {
    this.show = show;
    const { player } = show;
    find("#speed").append(...SPEEDS.map((speed) => el("option", { value: speed }, `${speed}×`)));
    find("#speed").onchange = (event) => player.setSpeed(Number(event.target.value));
    find("#scrubber").oninput = (event) => player.show(Number(event.target.value));
    find("#play").onclick = () => player.toggle();
    find("#back").onclick = () => this.step(-1);
    find("#forward").onclick = () => this.step(1);
    find("#to-end").onclick = () => player.toEnd();
    find("#link").onclick = () => this.copyLink();
    addEventListener("keydown", (event) => this.onKey(event));
    // A button is pressed when Space comes up, and here Space is for playing.
    addEventListener("keyup", (event) => event.key === " " && !isBusy(event) && event.preventDefault());
  }

  step(direction) {
    const { player, place, seat, timeline } = this.show;
    const { frames } = timeline;
    if (place) player.step(direction, (frame) => frames.place[frame] === place.index && frames.text[frame]);
    else player.step(direction, seat ? (frame) => seat.move.setAt(frame) : undefined);
    if (player.atEnd && timeline.status.live) player.toEnd();
  }

  onKey(event) {
    const { player, timeline } = this.show;
    if (event.target.matches("input[type=search]") && (event.key === "Escape" || event.key === "Enter")) return event.target.blur();
    if (isBusy(event)) return;
    const move = (direction) =>
      event.shiftKey ? player.seek(player.frame + direction * Math.ceil(timeline.length / 20)) : this.step(direction);
    const action = {
      " ": () => player.toggle(),
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      Home: () => player.seek(0),
      End: () => player.toEnd(),
      "-": () => player.shiftSpeed(-1),
      "+": () => player.shiftSpeed(1),
      "=": () => player.shiftSpeed(1),
      "/": () => find("#log input").focus(),
      "?": () => find("#keys").showModal(),
      l: () => this.copyLink(),
      t: () => find("#table .pin").click(),
      Escape: () => (this.show.seat ? this.show.pickSeat(null) : this.show.pickPlace(null)),
    }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  async copyLink() {
    history.replaceState(null, "", this.show.fragment);
    const button = find("#link");
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Copied";
    } catch {
      button.textContent = "In the address bar";
    }
    setTimeout(() => (button.textContent = "Copy link"), 1500);
  }

  draw(frame) {
    const { player, timeline } = this.show;
    const { seq } = timeline.frames;
    Object.assign(find("#scrubber"), { max: timeline.last, value: frame });
    find("#scrubber").style.setProperty("--done", `${(100 * frame) / Math.max(1, timeline.last)}%`);
    find("#play").ariaLabel = player.playing ? "Pause" : "Play";
    find("#play").classList.toggle("playing", player.playing);
    if (Number(find("#speed").value) !== player.speed) find("#speed").value = player.speed;
    setText(find("#position"), `${clock(timeline.elapsed(frame))} · event ${count(seq[frame])} of ${count(seq.at(-1))}`);
    setText(find("#to-end"), timeline.status.live ? "Live" : "End");
    find("#to-end").classList.toggle("live", timeline.status.live && player.following);
  }
}
