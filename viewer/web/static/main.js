// Finds out what to show, puts the parts together, and keeps them drawn.

import { Controls } from "./controls.js";
import { find } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { listFloors } from "./floors.js";
import { notify } from "./notices.js";
import { Chart } from "./panels/chart.js";
import { Dossier } from "./panels/dossier.js";
import { Heading } from "./panels/heading.js";
import { Log } from "./panels/log.js";
import { Playing } from "./panels/playing.js";
import { Standings } from "./panels/standings.js";
import { Table } from "./panels/table.js";
import { Show } from "./show.js";
import { RecordedSource, ServerSource } from "./source.js";
import { Town } from "./town/town.js";

/** While it plays, the panels are redrawn this often, and the town on every frame. */
const PANEL_MS = 90;
const STILL = matchMedia("(prefers-reduced-motion)");

function showFloor(source) {
  const show = new Show(source);
  const { timeline, player } = show;
  source.followFloor(timeline, (message) => {
    timeline.receive(message);
    if (message.type === "error") notify("floor", [message.text]);
    if (message.type === "status") notify("floor", message.notices);
    const { loading } = timeline.status;
    // The first picture of a replay need not wait for the end of the log.
    const early = message.type === "frames" && !message.live && !location.hash && !STILL.matches;
    if (find("#floor").hidden && timeline.length && (early || !loading)) begin(show);
    const progress = timeline.length ? `Reading the log: ${timeline.length.toLocaleString()} events` : "Waiting for the floor to open";
    notify("progress", find("#floor").hidden && message.type !== "error" ? [progress] : []);
    if (!player.playing || message.type !== "frames") show.touch();
  });
}

function begin(show) {
  const { timeline, player } = show;
  find("#floor").hidden = find("#controls").hidden = false;
  if (!show.goTo(location.hash)) {
    if (timeline.status.live || STILL.matches) player.toEnd();
    else player.play();
  }
  addEventListener("hashchange", () => show.goTo(location.hash));
  addEventListener("resize", () => show.touch());

  const town = new Town(show);
  const panels = [Heading, Dossier, Standings, Table, Chart, Playing, Log, Controls].map((Panel) => new Panel(show));
  let [before, drawn] = [performance.now(), 0];
  requestAnimationFrame(function draw(now) {
    requestAnimationFrame(draw);
    const passed = Math.max(0, Math.min(now - before, 250));
    before = now;
    if (timeline.status.loading && !show.stale) return; // nothing moves by itself while reading needs the CPU
    player.tick(passed);
    const stale = show.stale;
    show.stale = false;
    if (stale || ((player.playing || timeline.status.live) && now - drawn > PANEL_MS)) {
      for (const panel of panels) panel.draw(player.frame);
      drawn = now;
    }
    town.draw(passed, stale);
  });
}

const recording = find("#recording");
acceptDrops({ served: !recording });
find("#show-keys").onclick = () => find("#keys").showModal();
if (recording) {
  showFloor(await RecordedSource.unpack(recording.textContent));
} else {
  const floor = new URLSearchParams(location.search).get("floor") ?? "";
  find("#all-floors").hidden = !floor;
  if (floor.startsWith("dropped/")) find("#all-floors").textContent = "Back";
  if (floor || !(await listFloors())) {
    showFloor(new ServerSource(floor, (up) => notify("link", up ? [] : ["The viewer's server is gone. Trying again…"])));
  }
}
