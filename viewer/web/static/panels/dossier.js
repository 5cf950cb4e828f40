// One seat's dossier: who it is, its figures, and one of four pages.

import { el, find, reconcile, tabs } from "../dom.js";
import { portrait } from "../town/figure.js";
import { chips, compact, dollars, estimate, rough, signed, tone } from "../words.js";
import { PAGES } from "./dossier-pages.js";
import { stateWords } from "./standings.js";

export class Dossier {
  seat = null;
  page = "story";
  stop = () => {};

  constructor(show) {
    this.show = show;
    this.root = find("#dossier");
    this.list = find(".scroll", this.root);
    find(".close", this.root).onclick = () => show.pickSeat(null);
    tabs(this.root, "tab", (page) => {
      this.page = page;
      this.list.replaceChildren();
      show.touch();
    });
  }

  open(seat) {
    this.stop();
    this.stop = () => {};
    this.seat = seat;
    this.root.hidden = !seat;
    find("#floor").classList.toggle("with-dossier", Boolean(seat));
    this.list.replaceChildren();
    if (!seat) return;
    const about = [seat.agent, seat.model].filter(Boolean).join(" · ");
    find(".who", this.root).replaceChildren(portrait(seat), el("span", el("h3", seat.name), el("small", about)));
    const file = (this.file = { steps: [], calls: [], story: [], tree: [], mistakes: [], notices: [] });
    this.stop = this.show.source.followDossier(seat, file, ({ type, steps, calls, tree, mistakes, notices }) => {
      if (type !== "dossier") return;
      Object.assign(file, { steps: file.steps.concat(steps), calls: file.calls.concat(calls), tree, mistakes, notices });
      file.story = file.steps.toSorted((a, b) => a.ts - b.ts);
      file.storyTimes = file.story.map((step) => step.ts);
      this.show.touch();
    });
  }

  draw(frame) {
    if (this.show.seat !== this.seat) this.open(this.show.seat);
    if (!this.seat) return;
    reconcile(find(".figures", this.root), this.figures(frame), String, ([name, text, kind]) =>
      el("", el("dt", name), el(`dd.${kind ?? ""}`, text)),
    );
    const notices = [this.seat.error.at(frame), ...this.file.notices].filter(Boolean);
    const items = [
      ...notices.map((text) => ({ key: text, build: () => el("p.notice", text) })),
      ...PAGES[this.page](this.show, this.file, frame),
    ];
    reconcile(this.list, items, (item) => item.key, (item) => item.build());
    items.forEach((item, index) => this.list.children[index].classList.toggle("later", item.later === true));
  }

  figures(frame) {
    const { timeline, seat } = this.show;
    const [net, skill] = [timeline.netOf(seat, frame), timeline.skillOf(seat, frame)];
    const stderr = frame === timeline.last ? timeline.skill.final[seat.index]?.stderr : null;
    const [, tokens, cost] = seat.usage.at(frame) ?? [];
    return [
      ["State", stateWords(seat, frame)],
      ["Chips", chips(seat.score.at(frame))],
      ["Net", signed(net), tone(net)],
      ["Skill", estimate(skill) + (stderr == null ? "" : ` ± ${rough(stderr)}`), tone(skill)],
      ["Tokens", compact(tokens)],
      ["Cost", dollars(cost)],
    ];
  }
}
