// Finds out what to show, puts the parts together, and keeps them drawn.

import { Controls } from "./controls.js";
import { find } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { followJob } from "./job.js";
import { notify } from "./notices.js";
import { Chart } from "./panels/chart.js";
import { Dossier } from "./panels/dossier.js";
import { Heading } from "./panels/heading.js";
import { Log } from "./panels/log.js";
import { Playing } from "./panels/playing.js";
import { Scene } from "./panels/scene.js";
import { Standings } from "./panels/standings.js";
import { Show } from "./show.js";
import { RecordedSource, ServerSource } from "./source.js";
import { Town } from "./town/town.js";

/** While it plays, the panels are redrawn this often, and the town on every frame. */
const PANEL_MS = 90;
const GONE = "The viewer's server is gone, and this page keeps trying. It returns here if `arena view` had a --port and gets the same again.";
const STILL = matchMedia("(prefers-reduced-motion)");

function showFloor(source) {
  const show = new Show(source);
  const { timeline, player } = show;
  source.followFloor(timeline, (message) => {
    // Another attempt has taken this floor's place, so no moment of the old one holds.
    if (message.type === "replaced") return setTimeout(startAfresh, 500);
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

function startAfresh() {
  history.replaceState(null, "", location.pathname + location.search);
  location.reload();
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
  const panels = [Heading, Dossier, Standings, Scene, Chart, Playing, Log, Controls].map((Panel) => new Panel(show));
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

function onLink(up) {
  notify("link", up ? [] : [GONE]);
}

const served = !find("script.recording");
const query = new URLSearchParams(location.search);
const [floor, viewer] = ["floor", "as"].map((name) => query.get(name) ?? "");
const source = served ? new ServerSource(floor, viewer, onLink) : new RecordedSource(floor, viewer);
acceptDrops({ served });
find("#show-keys").onclick = () => find("#keys").showModal();
find("#all-floors").hidden = !floor;
if (floor.startsWith("dropped/")) find("#all-floors").textContent = "Back";
if (floor || !(await followJob(source, { refreshes: served }))) showFloor(source);
