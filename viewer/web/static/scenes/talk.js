// Who takes part at a place, and what has been said and done there.

import { el, find, reconcile, seatName, setText } from "../dom.js";
import { countUpTo, sceneOf } from "../timeline.js";
import { portrait } from "../town/figure.js";
import { brief, count, signed, tone } from "../words.js";

const MOST_CAST = 40;
const MOST_LINES = 100;

export function drawCast(root, show, place, frame) {
  const { timeline } = show;
  const cast = place ? timeline.castOf(place, frame).slice(0, MOST_CAST) : [];
  const build = (seat) =>
    el(
      "button.member",
      { title: seat.name, style: { "--seat": seat.color }, onclick: () => show.pickSeat(seat) },
      portrait(seat),
      el("span", seatName(seat.name), el("small", seat.alias && el("span.alias", seat.alias), el("span.role"), el("b"))),
    );
  reconcile(root, cast, (seat) => seat, build);
  cast.forEach((seat, index) => {
    const [node, net] = [root.children[index], seat.net.at(frame)];
    const isOut = seat.place.at(frame) !== place.index;
    node.classList.toggle("out", isOut);
    node.classList.toggle("thinking", timeline.stateOf(seat, frame) === "thinking");
    setText(find(".role", node), [seat.role.at(frame), isOut && "out"].filter(Boolean).join(" · "));
    setText(find("b", node), net === null ? "" : signed(net));
    find("b", node).dataset.tone = tone(net);
  });
}

function votes(tally) {
  const total = tally.reduce((sum, [, voters]) => sum + voters.length, 0);
  const line = ([candidate, voters]) =>
    el(".ballots", { style: { "--share": `${(100 * voters.length) / total}%` } }, el("b", `${count(voters.length)} for ${candidate}`), el("small", voters.join(", ")));
  return tally.map(line);
}

function entry(timeline, place, frame) {
  const { kind, actor, text } = timeline.frames;
  const [form, audience, words, tally] = place.remark.setAt(frame) ?? [];
  const channel = audience && el("small.channel", audience);
  const secret = audience ? "secret" : "";
  const speaker = timeline.seats[actor[frame]];
  if (form === "speech" && speaker) {
    const name = el("b", { style: { color: speaker.color } }, brief(speaker.name));
    return el(`.speech.${secret}`, portrait(speaker), el("", el("header", name, channel), el("p", words)));
  }
  if (form === "votes") return el(`.votes.${secret}`, el("header", el("b", `Vote: ${words}`), channel), votes(tally));
  if (form === "phase") return el("h4.phase", words);
  return el(`p.happening.${kind[frame]}.${secret}`, brief(text[frame]), channel);
}

/** Newest first, in a column that grows upward. Where there are cards or a board, it keeps to this round. */
export function drawTranscript(root, timeline, place, frame) {
  const all = place?.line.frames ?? [];
  const end = countUpTo(all, frame);
  const isOneRound = place && ["cards", "board"].includes(sceneOf(place));
  const after = isOneRound ? (place.result.at((all[end - 1] ?? 0) - 1) ?? -1) : -1;
  const lines = all.slice(Math.max(0, end - MOST_LINES), end).filter((line) => line > after && timeline.frames.text[line]);
  reconcile(root, lines.reverse(), Number, (line) => entry(timeline, place, line));
}
