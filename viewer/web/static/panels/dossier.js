// One seat's dossier: who it is, its figures, and one of four pages.

import { el, find, reconcile, setText } from "../dom.js";
import { portrait } from "../town/figure.js";
import { capital, chips, compact, dollars, estimate, rough, signed, tone } from "../words.js";
import { PAGES, pastCalls } from "./dossier-pages.js";

/** Null if none is known. */
const sum = (values) => values.reduce((total, value) => (value == null ? total : total + value), null);

export class Dossier {
  seat = null;
  page = null;
  stop = () => {};

  constructor(show) {
    this.show = show;
    this.root = find("#dossier");
    this.list = find(".scroll", this.root);
    find(".close", this.root).onclick = () => show.pickSeat(null);
    find(".see-as", this.root).onclick = () => show.seeAs(this.seat === show.viewer ? null : this.seat);
    this.tabs = this.root.querySelectorAll("[data-tab]");
    for (const tab of this.tabs) {
      tab.onclick = () => {
        show.page = tab.dataset.tab;
        show.touch();
      };
    }
  }

  open(seat) {
    this.stop();
    this.stop = () => {};
    this.seat = seat;
    this.root.hidden = !seat;
    find("#floor").classList.toggle("with-dossier", Boolean(seat));
    this.list.replaceChildren();
    if (!seat) return;
    const about = [seat.agent, seat.model, seat.alias && `known as ${seat.alias}`].filter(Boolean).join(" · ");
    find(".who", this.root).replaceChildren(portrait(seat), el("span", el("h3", seat.name), el("small", about)));
    setText(find(".see-as", this.root), seat === this.show.viewer ? "See everything" : "See as this seat");
    const file = (this.file = { steps: [], calls: [], story: [], tree: [], mistakes: [], about_mistakes: [], notices: [] });
    this.stop = this.show.source.followDossier(seat, file, ({ text, steps = [], calls = [], ...rest }) => {
      Object.assign(file, { steps: file.steps.concat(steps), calls: file.calls.concat(calls) }, text ? { notices: [text] } : rest);
      file.story = file.steps.toSorted((a, b) => a.ts - b.ts);
      file.storyTimes = file.story.map((step) => step.ts);
      this.show.touch();
    });
  }

  draw(frame) {
    if (this.show.seat !== this.seat) this.open(this.show.seat);
    if (!this.seat) return;
    if (!Object.hasOwn(PAGES, this.show.page)) this.show.page = "story";
    if (this.show.page !== this.page) this.list.replaceChildren();
    this.page = this.show.page;
    for (const tab of this.tabs) tab.classList.toggle("on", tab.dataset.tab === this.page);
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
    // The log hears of a call only after the move that it led to, so the calls themselves are added up.
    const past = pastCalls(timeline, this.file, frame).map(([, call]) => call);
    const own = [past.length, sum(past.flatMap((call) => [call.tokens_in, call.tokens_out])), sum(past.map((call) => call.cost))];
    const [, tokens, cost] = this.file.calls.length ? own : (seat.usage.at(frame) ?? []);
    return [
      ["State", timeline.stateOf(seat, frame)],
      [capital(timeline.unit), chips(seat.score.at(frame))],
      ...(timeline.start ? [["Net", signed(net), tone(net)]] : []),
      ["Skill", estimate(skill) + (stderr == null ? "" : ` ± ${rough(stderr)}`), tone(skill)],
      ["Tokens", compact(tokens)],
      ["Cost", dollars(cost)],
    ];
  }
}
