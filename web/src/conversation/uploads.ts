import { createStore, type StoreApi } from "zustand";
import type { Broker } from "../api/broker";
import { MAX_FILE_BYTES } from "../api/limits";
import { asProblem, Problem } from "../api/problems";
import type { TabState } from "./tabState";

export interface Upload {
  key: number;
  name: string;
  size: number;
  /** `asking`: it would replace a file of the same name, and waits for the user's answer. */
  outcome: "sending" | "sent" | "asking" | Problem;
  bytesSent: number;
  /** Kept for as long as it may be sent again. */
  file?: File;
  replace?: boolean;
}

let added = 0;

export function isSending({ outcome }: Upload): boolean {
  return outcome === "sending";
}

/** Whether it failed, and could succeed as it is. */
export function canRetry({ outcome }: Upload): boolean {
  const final = ["file_too_large", "folder", "file_exists", "bad_path"];
  return outcome instanceof Problem && !final.includes(outcome.code);
}

/** Files on their way to one conversation's workspace, one at a time, and what became of them. */
export class Uploads {
  readonly store: StoreApi<Upload[]>;
  private readonly cancellers = new Map<number, AbortController>();
  private queue = Promise.resolve();

  constructor(
    private readonly broker: Broker,
    private readonly conversationId: () => Promise<string>,
    tabState: TabState,
  ) {
    const earlier = (tabState.read("uploads") ?? []).map<Upload>(({ name, size, code }) => ({
      key: added++,
      name,
      size,
      outcome: code ? new Problem(code) : "sent",
      bytesSent: 0,
    }));
    this.store = createStore<Upload[]>(() => earlier);
    // A reload ends every upload, so those in progress are recorded as failed until they are done.
    this.store.subscribe((all) => {
      const rows = all.map(({ name, size, outcome }) => {
        const code = outcome instanceof Problem ? outcome.code : "upload_interrupted";
        return outcome === "sent" ? { name, size } : { name, size, code };
      });
      tabState.write("uploads", rows.length > 0 ? rows : null);
    });
  }

  add(file: File, replace = false): void {
    const { name, size } = file;
    if (size > MAX_FILE_BYTES) {
      this.show({ name, size, outcome: new Problem("file_too_large") });
      return;
    }
    const key = this.show({ name, size, outcome: "sending", file, replace });
    const canceller = new AbortController();
    this.cancellers.set(key, canceller);
    this.queue = this.queue.then(() => this.send(key, file, replace, canceller.signal));
  }

  cancel({ key, size, bytesSent }: Upload): void {
    this.cancellers.get(key)?.abort();
    // With all of its bytes, the broker may finish the upload although nobody waits for it.
    const code = bytesSent >= size ? "upload_cancelled_late" : "upload_cancelled";
    this.change(key, { outcome: new Problem(code) });
  }

  cancelAll(): void {
    for (const canceller of this.cancellers.values()) canceller.abort();
  }

  /** The user's answer to whether a file may replace the one of the same name. */
  decide({ key, file }: Upload, replace: boolean): void {
    if (file && replace) this.add(file, true);
    else this.change(key, { outcome: new Problem("file_exists"), file: undefined });
  }

  refuseFolder(name: string): void {
    this.show({ name, size: 0, outcome: new Problem("folder") });
  }

  dismiss(unwanted: (upload: Upload) => boolean): void {
    this.store.setState((all) => all.filter((upload) => !unwanted(upload)), true);
  }

  dismissSent(): void {
    this.dismiss(({ outcome }) => outcome === "sent");
  }

  private async send(key: number, file: File, replace: boolean, signal: AbortSignal) {
    const onProgress = (bytesSent: number) => this.change(key, { bytesSent });
    try {
      signal.throwIfAborted();
      const id = await this.conversationId();
      await this.broker.writeFile(id, file, replace, { signal, onProgress });
      this.change(key, { outcome: "sent", file: undefined });
    } catch (error) {
      if (signal.aborted) return;
      const problem = asProblem(error);
      this.change(key, { outcome: problem.code === "file_exists" ? "asking" : problem });
    } finally {
      this.cancellers.delete(key);
    }
  }

  /** Adds a row, in place of an earlier one of that name unless that is still being sent. */
  private show(fields: Omit<Upload, "key" | "bytesSent">): number {
    const all = this.store.getState();
    const index = all.findIndex((upload) => upload.name === fields.name && !isSending(upload));
    const upload = { ...fields, key: added++, bytesSent: 0 };
    this.store.setState(index < 0 ? [...all, upload] : all.with(index, upload), true);
    return upload.key;
  }

  private change(key: number, changes: Partial<Upload>): void {
    const changed = (upload: Upload) => (upload.key === key ? { ...upload, ...changes } : upload);
    this.store.setState((all) => all.map(changed), true);
  }
}
