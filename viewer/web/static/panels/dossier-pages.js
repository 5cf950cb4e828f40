// The dossier's pages. Each gives its items at a frame, as `{key, build, later}`; `later` ones have not happened yet.

import { el } from "../dom.js";
import { countUpTo } from "../timeline.js";
import { chips, clock, compact, count, dollars, placeTitle, plural, signed, tone } from "../words.js";

const MOST_TURNS = 30;
const MOST_STEPS = 40;
const FIRST_MISTAKES = 50;
const MOST_CALLS = 50;

const remark = (text) => ({ key: text, build: () => el("p.remark", text) });
const cents = (value) => chips(Math.round(value * 100) / 100);

/** At the end of the timeline, all that has arrived is in the past. */
const timeAt = (timeline, frame) => (frame === timeline.last ? Infinity : timeline.frames.ts[frame]);

/** The model calls that had begun by then, each after its number. */
export const pastCalls = (timeline, file, frame) => [...file.calls.entries()].filter(([, call]) => call.ts <= timeAt(timeline, frame));

function step({ kind, text, output, failed }) {
  if (kind === "prompt") return el("details.prompt", el("summary", `Prompt: ${text.slice(0, 120)}`), el("pre", text));
  if (kind !== "command") return el(`p.${kind}`, text);
  return el(`details.command.${failed ? "failed" : ""}`, el("summary", `$ ${text}`), el("pre", output || "(no output)"));
}

function turn(steps, ...move) {
  const hidden = steps.length > MOST_STEPS && el("small", `${plural(steps.length - MOST_STEPS, "earlier step")} not shown`);
  return el(".turn", el(".steps", hidden, steps.slice(-MOST_STEPS).map(step)), el(".led-to", move));
}

/** What the seat won between one move and its next, or undefined if no round of its ended then. */
function winnings(seat, from, until) {
  const { frames, values } = seat.net;
  return values.slice(countUpTo(frames, from - 1), countUpTo(frames, until)).find((net) => net != null);
}

/** Newest first. A step stands beside the first move that was made after it. */
function story(show, file, frame) {
  const { timeline, player, seat } = show;
  const { ts, place } = timeline.frames;
  const { frames: moves, values: words } = seat.move;
  const stepsBy = (time) => countUpTo(file.storyTimes ?? [], time);
  const before = (move) => (move < 0 ? 0 : stepsBy(ts[moves[move]]));
  const made = countUpTo(moves, frame);
  const items = [];
  const pending = file.story.slice(before(made - 1), stepsBy(timeAt(timeline, frame)));
  if (pending.length) {
    const label = seat.state.at(frame) === "out" ? "No further move" : "No move yet";
    items.push({ key: `${label} ${made} ${pending.length}`, build: () => turn(pending, el("small", label)) });
  }
  for (let move = made - 1; move >= Math.max(0, made - MOST_TURNS); move--) {
    const at = moves[move];
    const steps = file.story.slice(before(move - 1), before(move));
    const mistake = file.mistakes.find((found) => found.frame === at);
    const net = winnings(seat, at, Math.min(frame, (moves[move + 1] ?? Infinity) - 1));
    const where = timeline.places[place[at]];
    const build = () =>
      turn(
        steps,
        el("button.move", { onclick: () => (show.place ? show.bringUp(at) : player.show(at)) }, words[move]),
        net !== undefined && el(`b.${tone(net)}`, signed(net)),
        el("small", [clock(timeline.elapsed(at)), where && placeTitle(where)].filter(Boolean).join(" · ")),
        mistake && el("small.down", `Best was ${mistake.best}: ${cents(mistake.regret)} given up`),
      );
    items.push({ key: `${at} ${steps.length} ${net} ${Boolean(mistake)}`, build });
  }
  if (made > MOST_TURNS) items.push(remark("Go back in time for earlier moves."));
  return items.length ? items : [remark("Nothing yet.")];
}

function mistakes(show, file, frame) {
  const { timeline } = show;
  const row = ({ frame: at, game, action, best, regret }) => ({
    key: at,
    later: at > frame,
    build: () =>
      el(
        "button.mistake",
        { onclick: () => show.bringUp(at), style: { "--share": `${(100 * regret) / file.mistakes[0].regret}%` } },
        el("b.down", `−${cents(regret)}`),
        el("span", el("span.played", action), el("span.best", best)),
        el("small", `${clock(timeline.elapsed(at))} · ${game}`),
      ),
  });
  const shown = file.showsAll ? file.mistakes : file.mistakes.slice(0, FIRST_MISTAKES);
  const showAll = () => {
    file.showsAll = true;
    show.touch();
  };
  const more = { key: "more", build: () => el("button.more", { onclick: showAll }, `Show all ${count(file.mistakes.length)}`) };
  return [...file.about_mistakes.map(remark), ...shown.map(row), ...(shown.length < file.mistakes.length ? [more] : [])];
}

function agents(_show, file) {
  if (!file.tree.length) return [remark("This seat has called no model.")];
  const most = Math.max(1, ...file.tree.map(({ usage }) => usage[1] ?? 0));
  const row = ({ depth, name, usage: [calls, tokens, cost] }, index) => ({
    key: `${index} ${name} ${calls}`,
    build: () =>
      el(
        `.agent.${depth ? "child" : ""}`,
        { style: { "--depth": Math.min(depth, 8), "--share": `${(100 * (tokens ?? 0)) / most}%` } },
        el("b.name", name),
        el("small", `${plural(calls, "call")} · ${compact(tokens)} tokens · ${dollars(cost)}`),
      ),
  });
  return [remark("Each agent's own model calls over the whole floor, under the agent that started it."), ...file.tree.map(row)];
}

function calls({ timeline }, file, frame) {
  const past = pastCalls(timeline, file, frame);
  const part = (name, text) => text && [el("h4", name), el("pre", text)];
  const row = ([index, call]) => ({
    key: index,
    build: () =>
      el(
        `details.call.${call.error ? "failed" : ""}`,
        el(
          "summary",
          el("b", `#${count(index + 1)}`),
          el("span.name", [call.agent, call.model].filter(Boolean).join(" · ")),
          el("small", `${compact(call.tokens_in)} in · ${compact(call.tokens_out)} out · ${dollars(call.cost)}`),
          el("small", `${call.seconds?.toFixed(1) ?? "?"} s`),
        ),
        part("Error", call.error),
        part("Last message", call.prompt),
        part("Reasoning", call.reasoning),
        part("Reply", call.reply),
      ),
  });
  if (!past.length) return [remark(file.calls.length ? "No model call yet." : "This seat has called no model.")];
  const earlier = past.length > MOST_CALLS ? [remark("Go back in time for earlier calls.")] : [];
  return [...past.slice(-MOST_CALLS).reverse().map(row), ...earlier];
}

export const PAGES = { story, mistakes, agents, calls };
