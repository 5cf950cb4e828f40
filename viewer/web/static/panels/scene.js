// One place from close by: the followed one, that of the open dossier's seat, or else one where much is going on.

import { find, setText } from "../dom.js";
import { drawBoard } from "../scenes/board.js";
import { Felt } from "../scenes/felt.js";
import { drawMarket } from "../scenes/market.js";
import { drawResult } from "../scenes/result.js";
import { drawCast, drawTranscript } from "../scenes/talk.js";
import { LOBBY, sceneOf } from "../timeline.js";
import { brief, placeTitle } from "../words.js";

const TITLES = { cards: "Table", board: "Board", market: "Market", talk: "Conversation", result: "Result" };

export class Scene {
  /** Whether it has changed places with the town. Until the viewer says, that goes by what there is to show. */
  wantsLarge = null;

  constructor(show) {
    this.show = show;
    this.root = find("#table");
    this.felt = new Felt(show, find(".stage", this.root));
    find(".pin", this.root).onclick = () => show.pickPlace(show.place ? null : show.watched);
    find(".resize", this.root).onclick = () => {
      this.wantsLarge = !this.root.classList.contains("large");
      show.touch();
    };
  }

  choose(tables, frame) {
    const { timeline, place, seat, viewer, watched } = this.show;
    if (place) return place;
    const own = timeline.places[(seat ?? viewer)?.place.at(frame)];
    if (own && timeline.isTable(own)) return own;
    const size = (table) => timeline.company(frame).get(table?.index)?.length ?? 0;
    // The table on show stays unless another has more company, so that the view does not flit about.
    const staying = size(watched) && timeline.isTable(watched) ? watched : null;
    return tables.reduce((best, table) => (size(table) > size(best) ? table : best), staying);
  }

  draw(frame) {
    const { show, root } = this;
    const { timeline } = show;
    const tables = timeline.places.filter((place) => timeline.isTable(place));
    const ended = timeline.result && frame === timeline.last && !show.place;
    const place = (show.watched = ended ? null : this.choose(tables, frame));
    const like = place ?? tables[0];
    const scene = ended ? "result" : like && (like.index !== LOBBY || timeline.unit !== "chips") ? sceneOf(like) : "cards";
    const isOnlyCards = tables.length !== 1 && tables.every((table) => !table.scene.values.length || sceneOf(table) === "cards");
    this.enlarge(this.wantsLarge ?? (ended || !isOnlyCards));
    if (root.dataset.scene !== scene) find(".figure", root).replaceChildren();
    root.dataset.scene = scene;
    setText(find("h2", root), TITLES[scene]);
    setText(find(".where", root), place ? this.whereWords(place, frame) : "");
    find(".pin", root).hidden = !show.place && (!place || tables.length < 2);
    setText(find(".pin", root), show.place ? "Stop following" : "Follow");
    setText(find(".caption", root), this.caption(place, frame));

    if (scene === "result") return drawResult(find(".outcome", root), show);
    if (scene === "cards") this.felt.draw(place, frame);
    else drawCast(find(".cast", root), show, place, frame);
    if (scene === "board") drawBoard(find(".figure", root), timeline, place, frame);
    if (scene === "market") drawMarket(find(".figure", root), timeline, place, frame);
    if (scene === "talk" || root.classList.contains("large")) drawTranscript(find(".transcript", root), timeline, place, frame);
  }

  enlarge(large) {
    setText(find(".resize", this.root), large ? "Shrink" : "Enlarge");
    if (large === this.root.classList.contains("large")) return;
    this.root.classList.toggle("large", large);
    const [big, small] = large ? [this.root, find("#town")] : [find("#town"), this.root];
    find("#floor").prepend(big);
    find("#side").append(small);
  }

  whereWords(place, frame) {
    const [title, game] = [placeTitle(place), place.game.at(frame)];
    return [title, game && !place.name.startsWith(game) && game, place.phase.at(frame)].filter(Boolean).join(" · ");
  }

  caption(place, frame) {
    const { timeline } = this.show;
    if (!place) return timeline.floor.ending.at(frame) ? "The tables have closed." : "Nobody is at a table.";
    if (!timeline.company(frame).has(place.index)) return "Nobody is at this table.";
    return brief(timeline.frames.text[place.line.at(frame)] ?? "");
  }
}
