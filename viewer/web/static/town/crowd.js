// Where each figure is and what it is doing. It follows from the moment alone, so seeking needs no history.

import { LOBBY } from "../timeline.js";
import { along, lobbySpot, route, tableSpot } from "./layout.js";

/** These match the pauses that viewer/fold.py leaves for them. */
const WALK_MS = 1400;
export const CHEER_MS = 1200;
const SPEECH_MS = 1100;

export function figures({ timeline, player }, lots, company) {
  const { frame } = player;
  const leader = timeline.leader(frame);
  const closed = timeline.floor.ending.at(frame);
  const inLobby = (seat) => lobbySpot(lots[LOBBY], seat.index, timeline.seats.length);
  return [...company].flatMap(([place, seats]) =>
    seats.map((seat, slot) => {
      const spot = place === LOBBY ? inLobby(seat) : tableSpot(lots[place], slot, seats.length);
      const state = seat.state.at(frame);
      const figure = { seat, place, ...spot, seated: place !== LOBBY, crowned: seat === leader, gaze: -Math.cos(spot.angle) };
      figure.thinking = timeline.stateOf(seat, frame) === "thinking";
      figure.mood = closed && figure.crowned ? "glad" : state === "out" || state === "starting" ? "asleep" : "";

      const arrival = seat.place.change(frame);
      const [from, share] = [arrival.before ?? LOBBY, player.age(arrival.since) / WALK_MS];
      if (from !== place && share < 1) {
        const start = from === LOBBY ? inLobby(seat) : tableSpot(lots[from], 0, 1);
        const walk = along(route(lots[from], lots[place], start, spot), share * share * (3 - 2 * share));
        return { ...figure, ...walk, from, seated: false, thinking: false, mood: "", stride: share * 34 };
      }
      const [net, move] = [seat.net.change(frame), seat.move.change(frame)];
      const shownFor = (since) => player.beat - timeline.frames.beat[since];
      if (net.value && shownFor(net.since) < 2 * CHEER_MS) {
        return { ...figure, net: net.value, cheer: player.age(net.since) / CHEER_MS, mood: net.value > 0 ? "glad" : "sad" };
      }
      return move.value && !closed && shownFor(move.since) < SPEECH_MS ? { ...figure, says: move.value } : figure;
    }),
  );
}
