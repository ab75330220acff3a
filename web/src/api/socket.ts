import type { Session } from "../auth/session";
import { retryDelay } from "./backoff";
import { conversationPath } from "./broker";
import type { ClientFrame, ServerFrame } from "./generated";

const FRAME_TOO_LARGE = 1009;
const UNAUTHORIZED = 4401;
const NOT_FOUND = 4404;
/** How long a line may be quiet before it is probed. Nobody is waiting on a hidden tab. */
const QUIET_MS = { visible: 4_000, hidden: 30_000 };
/** How long the broker has to answer. On a slow line, a large frame may need the longest. */
const PATIENCE_MS = { first: 5_000, longest: 80_000 };

export interface Listener {
  frame(frame: ServerFrame): void;
  /** After any cause but `not_found`, the socket connects again by itself. */
  lost(cause: "dropped" | "too_large" | "not_found"): void;
}

/** A conversation's WebSocket. If it drops, it is opened again where it left off. */
export class Socket {
  private socket: WebSocket | null = null;
  private failures = 0;
  private patience = PATIENCE_MS.first;
  private probed = false;
  private retry?: ReturnType<typeof setTimeout>;
  private watchdog?: ReturnType<typeof setTimeout>;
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
    document.addEventListener("visibilitychange", this.probeOnReturn);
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
    document.removeEventListener("visibilitychange", this.probeOnReturn);
    this.hangUp();
  }

  private readonly connect = (): void => {
    this.hangUp();
    const origin = location.origin.replace(/^http/, "ws");
    this.socket = new WebSocket(`${origin}${conversationPath(this.id)}/ws`);
    this.socket.onopen = () => this.authenticate();
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = ({ code }) => this.closed(code);
    this.probed = false;
    // Connecting takes several round trips.
    this.watch(this.drop, 2 * this.patience);
  };

  private authenticate(): void {
    this.send({ type: "auth", token: this.session.token, after: this.lastSeq });
  }

  /** Detects a dead connection by an `auth` that gets no `hello`. A page cannot see pings. */
  private probe(): void {
    this.authenticate();
    this.probed = true;
    this.watch(() => {
      // The line may be only slow. Without more time, a large frame would never get through.
      this.patience = Math.min(2 * this.patience, PATIENCE_MS.longest);
      this.drop();
    }, this.patience);
  }

  /** A line often dies while a phone or laptop sleeps, and a hidden tab is seldom probed. */
  private readonly probeOnReturn = (): void => {
    const isOpen = this.socket?.readyState === WebSocket.OPEN;
    if (isOpen && !this.probed && !document.hidden) this.probe();
  };

  private watch(act: () => void, delay: number): void {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(act, delay);
  }

  private receive(frame: ServerFrame): void {
    if (this.probed && frame.type === "hello") this.patience = PATIENCE_MS.first;
    this.probed = false;
    this.watch(() => this.probe(), QUIET_MS[document.visibilityState]);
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
    this.retry = setTimeout(this.connect, retryDelay(this.failures++));
    this.listener.lost(cause);
  }

  private hangUp(): void {
    clearTimeout(this.retry);
    clearTimeout(this.watchdog);
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
  }
}
