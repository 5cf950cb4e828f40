// The page's copy of viewer/timeline.py. Events are folded there; here values are only stored and looked up.

export const LOBBY = 0;

/** How many of the sorted `numbers` are at most `value`. */
export function countUpTo(numbers, value) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (numbers[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How a place is drawn: "cards", "board", "market" or "talk". */
export const sceneOf = (place) => place.scene.values.at(-1) ?? "talk";

export class Track {
  constructor(frames = [], values = []) {
    this.frames = frames;
    this.values = values;
  }

  at(frame) {
    return this.values[countUpTo(this.frames, frame) - 1] ?? null;
  }

  /** The value at `frame`, the frame at which it began, and the value before it. */
  change(frame) {
    const index = countUpTo(this.frames, frame) - 1;
    return { value: this.values[index] ?? null, since: this.frames[index] ?? 0, before: this.values[index - 1] ?? null };
  }

  /** The value that began at that very frame. */
  setAt(frame) {
    const { value, since } = this.change(frame);
    return since === frame ? value : null;
  }
}

const tracks = (names) => Object.fromEntries(names.split(" ").map((name) => [name, new Track()]));

const SEAT = "score place state wait faults outcome error usage move cards bet net stack position chair role diagram";
const OWNERS = { seats: SEAT, guests: SEAT, places: "scene game board pot grid diagram book price phase remark line result" };

function append(list, more) {
  for (const item of more) list.push(item);
}

function extend(owner, changes) {
  for (const [name, [frames, values]] of Object.entries(changes)) {
    append(owner[name].frames, frames);
    append(owner[name].values, values);
  }
}

export class Timeline {
  service = "";
  start = null;
  unit = "";
  seats = [];
  guests = [];
  places = [];
  floor = tracks("ending ends_at waits rounds");
  frames = { seq: [], ts: [], beat: [], kind: [], actor: [], place: [], text: [] };
  status = { title: "", live: false, stalled: false, loading: true, notices: [] };
  /** By seat index: `final` is as in floor.json, and `running` a track. Empty until play has ended. */
  skill = { final: {}, running: {} };
  /** As in viewer/result.py, once the floor is scored. */
  result = null;
  /** The server's clock less ours, in seconds. */
  skew = 0;
  #company = null;

  get length() {
    return this.frames.seq.length;
  }

  get last() {
    return this.length - 1;
  }

  receive(message) {
    if (message.type === "frames") this.#addFrames(message);
    if (message.type === "status") {
      this.status = message;
      this.skew = message.now - Date.now() / 1000;
    }
    if (message.type === "skill") {
      const running = Object.entries(message.running).map(([seat, track]) => [seat, new Track(...track)]);
      this.skill = { final: message.final, running: Object.fromEntries(running) };
      this.result = message.result;
    }
  }

  #addFrames({ service, start, unit, frames, changes, ...added }) {
    Object.assign(this, { service, start, unit });
    for (const [name, column] of Object.entries(frames)) append(this.frames[name], column);
    for (const [owners, names] of Object.entries(OWNERS)) {
      for (const owner of added[owners]) this[owners][owner.index] ??= { ...owner, ...tracks(names) };
      for (const [index, change] of Object.entries(changes[owners])) extend(this[owners][index], change);
    }
    extend(this.floor, changes.floor[0] ?? {});
  }

  elapsed(frame) {
    return this.frames.ts[frame] - this.frames.ts[0];
  }

  frameAtTime(ts) {
    return Math.max(0, countUpTo(this.frames.ts, ts) - 1);
  }

  netOf(seat, frame) {
    const score = seat.score.at(frame);
    return score == null || this.start == null ? null : score - this.start;
  }

  skillOf(seat, frame) {
    return this.skill.final[seat.index] ? (this.skill.running[seat.index]?.at(frame) ?? 0) : null;
  }

  /** A map from a place's index to the seats that are there. Those that have left the floor count as in the lobby. */
  company(frame) {
    if (this.#company?.frame !== frame) {
      this.#company = { frame, seats: Map.groupBy(this.seats, (seat) => seat.place.at(frame) ?? LOBBY) };
    }
    return this.#company.seats;
  }

  /** Whether something is played there. The lobby counts only in a world that has no other place. */
  isTable(place) {
    return (place.index !== LOBBY || this.places.length === 1) && place.line.frames.length > 0;
  }

  /** Those who play at a place, in the order of their chairs. */
  playersAt(place, frame) {
    const guests = this.guests.filter((guest) => guest.place.at(frame) === place.index);
    const chair = (seat) => seat.chair.at(frame) ?? Number.MAX_SAFE_INTEGER;
    return [...(this.company(frame).get(place.index) ?? []), ...guests].sort((a, b) => chair(a) - chair(b));
  }

  /** The seats at a place, and those that were put out of its game. */
  castOf(place, frame) {
    return this.seats.filter((seat) => {
      const { value, before } = seat.place.change(frame);
      return value === place.index || (before === place.index && (value === null || !this.isTable(this.places[value])));
    });
  }

  /** A floor that has stalled has nobody still at work. */
  stateOf(seat, frame) {
    const state = seat.outcome.at(frame) ?? (seat.wait.at(frame) ? "held up" : seat.state.at(frame));
    return this.status.stalled && frame === this.last && seat.state.at(frame) !== "out" ? "stalled" : state;
  }

  /** The seat with the highest score, or null in a tie or if a score is not known. */
  leader(frame) {
    let [best, most] = [null, -Infinity];
    for (const seat of this.seats) {
      const score = seat.score.at(frame);
      if (score === null) return null;
      if (score >= most) [best, most] = [score > most ? seat : null, score];
    }
    return best;
  }
}
