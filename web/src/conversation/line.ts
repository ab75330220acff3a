import { EventType } from "@ag-ui/core";
import type { Entry, ServerFrame, Status } from "../api/generated";
import { Problem } from "../api/problems";
import { Socket } from "../api/socket";
import type { Session } from "../auth/session";
import type { Outbox } from "./outbox";

export interface Reader {
  event?(entry: Entry): void;
  status?(status: Status): void;
  /** The line connects again by itself. */
  lost?(): void;
  /** The conversation has been deleted. */
  gone(): void;
}

/** A connection to a conversation, which sends its outbox until the broker has all of it. */
export class Line {
  private readonly socket: Socket;
  private readonly stopWatchingOutbox: () => void;
  /** Whether this connection's replay has ended. That acknowledges a message that did arrive. */
  private caughtUp = false;

  constructor(
    id: string,
    after: number,
    private readonly session: Session,
    private readonly outbox: Outbox,
    private readonly reader: Reader,
  ) {
    this.socket = new Socket(id, after, session, {
      frame: (frame) => this.receive(frame),
      lost: (cause) => {
        this.caughtUp = false;
        if (cause === "not_found") return reader.gone();
        if (cause === "too_large") outbox.takeBack(new Problem("message_too_long"));
        reader.lost?.();
      },
    });
    this.stopWatchingOutbox = outbox.store.subscribe((now, before) => {
      const posted = now.unacknowledged && now.unacknowledged !== before.unacknowledged;
      if (posted || (now.stopping && now.stopping !== before.stopping)) void this.flush();
    });
  }

  dispose(): void {
    this.caughtUp = false;
    this.stopWatchingOutbox();
    this.socket.dispose();
  }

  private async flush(): Promise<void> {
    if (!this.caughtUp) return;
    // The socket passes a new token on at once, and so ahead of the message.
    if (this.outbox.waiting) await this.session.freshen();
    if (!this.caughtUp) return;
    for (const frame of this.outbox.framesToSend()) this.socket.send(frame);
  }

  private receive(frame: ServerFrame): void {
    if (frame.type === "event") {
      this.reader.event?.(frame);
      this.outbox.follow(frame);
      // This event does not name its run, so the broker is asked whether a stop is still needed.
      if (frame.event.type === EventType.RUN_ERROR && !this.outbox.isEmpty) void this.flush();
    } else if (frame.type === "status") {
      this.reader.status?.(frame);
      if (this.caughtUp) return;
      this.caughtUp = true;
      void this.flush();
    } else if (frame.type === "error") {
      if (frame.code === "unavailable") this.socket.drop();
      else this.outbox.refused(new Problem(frame.code, frame.message), frame.id ?? null);
    }
  }
}
