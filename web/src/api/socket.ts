import type { Session } from "../auth/session";
import { conversationPath } from "./broker";
import type { ClientFrame, ServerFrame } from "./generated";

const FRAME_TOO_LARGE = 1009;
const UNAUTHORIZED = 4401;
const NOT_FOUND = 4404;
const PROBE_MS = 20_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 8_000;

export interface Listener {
  frame(frame: ServerFrame): void;
  /** After any cause but `not_found`, the socket connects again by itself. */
  lost(cause: "dropped" | "too_large" | "not_found"): void;
}

/** A conversation's WebSocket. If it drops, it is opened again where it left off. */
export class Socket {
  private socket: WebSocket | null = null;
  private failures = 0;
  private silent = false;
  private retry?: ReturnType<typeof setTimeout>;
  private probing?: ReturnType<typeof setTimeout>;
  private readonly stopWatchingToken: () => void;

  constructor(
    private readonly id: string,
    private lastSeq: number,
    private readonly session: Session,
    private readonly listener: Listener,
  ) {
    this.stopWatchingToken = session.store.subscribe(() => this.authenticate());
    addEventListener("online", this.connect);
    addEventListener("offline", this.drop);
    this.connect();
  }

  /** A frame sent while disconnected is lost, like one sent just before a drop. */
  send(frame: ClientFrame): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frame));
  }

  readonly drop = (): void => this.recover("dropped");

  dispose(): void {
    this.stopWatchingToken();
    removeEventListener("online", this.connect);
    removeEventListener("offline", this.drop);
    this.hangUp();
  }

  private readonly connect = (): void => {
    this.hangUp();
    const origin = location.origin.replace(/^http/, "ws");
    this.socket = new WebSocket(`${origin}${conversationPath(this.id)}/ws`);
    this.socket.onopen = () => this.authenticate();
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = ({ code }) => this.closed(code);
    this.silent = false;
    this.probing = setInterval(() => this.probe(), PROBE_MS);
  };

  private authenticate(): void {
    this.send({ type: "auth", token: this.session.token, after: this.lastSeq });
  }

  /** Detects a dead connection by an `auth` that gets no `hello`. A page cannot see pings. */
  private probe(): void {
    if (this.silent) {
      this.drop();
    } else {
      this.silent = true;
      this.authenticate();
    }
  }

  private receive(frame: ServerFrame): void {
    this.silent = false;
    if (frame.type === "status") this.failures = 0;
    if (frame.type === "event") this.lastSeq = frame.seq;
    this.listener.frame(frame);
  }

  private closed(code: number): void {
    if (code === NOT_FOUND) {
      this.dispose();
      this.listener.lost("not_found");
      return;
    }
    this.recover(code === FRAME_TOO_LARGE ? "too_large" : "dropped");
    if (code === UNAUTHORIZED) void this.session.replace(this.session.token);
  }

  private recover(cause: "dropped" | "too_large"): void {
    this.hangUp();
    const longest = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++);
    // The spread keeps every tab from returning at once when a broker restarts.
    this.retry = setTimeout(this.connect, longest * (0.5 + Math.random() / 2));
    this.listener.lost(cause);
  }

  private hangUp(): void {
    clearTimeout(this.retry);
    clearInterval(this.probing);
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
  }
}
