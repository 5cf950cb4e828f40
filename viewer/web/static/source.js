// Where messages come from: a server's sockets, or the recording inside an exported file.

const RETRY_MS = [200, 500, 1000, 2000];
/** How a dossier's message begins. It is parsed only if that dossier is opened. */
const DOSSIER = '{"type":"dossier","seat":';

/** The query that opens a floor, as a whole or as one seat could know it. */
export const address = (floor, viewer) => `?${new URLSearchParams({ ...(floor && { floor }), ...(viewer && { as: viewer }) })}`;

export class ServerSource {
  /** `onLink(up)` hears when the connection is lost and when it is back. */
  constructor(floor, viewer, onLink) {
    Object.assign(this, { floor, viewer, onLink });
  }

  has() {
    return true;
  }

  /** `{job}`, `{starting: true}`, `{}` for a single floor, or null while the server is gone. */
  async listing() {
    const listing = await fetch("floors").then((answer) => answer.json()).catch(() => null);
    this.onLink(listing !== null);
    return listing;
  }

  followFloor(timeline, receive) {
    const position = () => ({ since: timeline.length, opened: timeline.frames.ts[0] ?? 0 });
    return this.#follow("floor", position, receive, this.onLink);
  }

  followDossier(seat, dossier, receive) {
    const position = () => ({ seat: seat.index, steps: dossier.steps.length, calls: dossier.calls.length });
    return this.#follow("dossier", position, receive, () => {});
  }

  /** Each attempt says how much the page has already, so a reconnect leaves no gap. Returns a way to stop. */
  #follow(route, position, receive, onLink) {
    let socket, timer;
    let failures = 0;
    const stop = () => {
      clearTimeout(timer);
      socket.onmessage = socket.onclose = null;
      if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
      else socket.close();
    };
    const connect = () => {
      const url = new URL(`${route}?${new URLSearchParams({ floor: this.floor, as: this.viewer, ...position() })}`, location.href);
      socket = new WebSocket(url.href.replace(/^http/, "ws"));
      socket.onopen = () => {
        failures = 0;
        onLink(true);
      };
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        if (message.type === "error" || message.type === "replaced") stop();
        receive(message);
      };
      socket.onclose = () => {
        onLink(false);
        timer = setTimeout(connect, RETRY_MS[failures++] ?? RETRY_MS.at(-1));
      };
    };
    connect();
    return stop;
  }
}

async function unpack(script) {
  const text = atob(script.textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  return lines.split("\n").filter(Boolean);
}

/** The parts are those of viewer/web/recording.py. Each is unpacked when it is first needed. */
export class RecordedSource {
  #lines = new Map();

  constructor(floor, viewer) {
    Object.assign(this, { floor, viewer });
  }

  has(viewer) {
    return Boolean(this.#find(viewer, "view"));
  }

  async listing() {
    return JSON.parse((await this.#read(this.#find("", "job")))[0] ?? "{}");
  }

  async followFloor(_timeline, receive) {
    const lines = await this.#part("replay");
    if (!lines.length) receive({ type: "error", text: "This file does not hold that replay." });
    for (const line of lines) if (!line.startsWith(DOSSIER)) receive(JSON.parse(line));
  }

  followDossier(seat, _dossier, receive) {
    let wanted = true;
    this.#part("dossiers").then((lines) => {
      if (wanted && !lines.length) receive({ type: "error", text: "This file leaves the seats' details out. `arena view` has them." });
      for (const line of lines) if (wanted && line.startsWith(`${DOSSIER}${seat.index},`)) receive(JSON.parse(line));
    });
    return () => (wanted = false);
  }

  #part(name) {
    return this.#read(this.#find(this.viewer, this.viewer ? "view" : name));
  }

  #find(viewer, part) {
    const fits = ({ dataset }) => dataset.floor === this.floor && dataset.as === viewer && dataset.part === part;
    return [...document.querySelectorAll("script.recording")].find(fits);
  }

  #read(script) {
    if (!this.#lines.has(script)) this.#lines.set(script, script ? unpack(script) : Promise.resolve([]));
    return this.#lines.get(script);
  }
}
