// Where messages come from: a server's sockets, or the recording inside an exported file.

const RETRY_MS = [200, 500, 1000, 2000];
/** How a dossier's message begins. It is parsed only if that dossier is opened. */
const DOSSIER = '{"type":"dossier","seat":';

export class ServerSource {
  /** `onLink(up)` hears when the connection is lost and when it is back. */
  constructor(floor, onLink) {
    this.floor = floor;
    this.onLink = onLink;
  }

  followFloor(timeline, receive) {
    return this.#follow("floor", () => ({ since: timeline.length }), receive, this.onLink);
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
      const url = new URL(`${route}?${new URLSearchParams({ floor: this.floor, ...position() })}`, location.href);
      socket = new WebSocket(url.href.replace(/^http/, "ws"));
      socket.onopen = () => {
        failures = 0;
        onLink(true);
      };
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        if (message.type === "error") stop();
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

export class RecordedSource {
  static async unpack(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
    return new RecordedSource(lines.split("\n"));
  }

  constructor(lines) {
    this.lines = lines;
  }

  followFloor(_timeline, receive) {
    return this.#replay((line) => !line.startsWith(DOSSIER), receive);
  }

  followDossier(seat, _dossier, receive) {
    return this.#replay((line) => line.startsWith(`${DOSSIER}${seat.index},`), receive);
  }

  #replay(wanted, receive) {
    for (const line of this.lines.filter(wanted)) receive(JSON.parse(line));
    return () => {};
  }
}
