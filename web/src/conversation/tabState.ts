/** State that survives a reload. It is stored for this tab only, and belongs to one user. */

import type { Message } from "../api/generated";
import { thisTab } from "../browser/storage";
import type { Draft } from "./ratings";
import type { SavedView } from "./view";

const PREFIX = "mothership.kept.";
const OWNER = `${PREFIX}owner`;

interface Contents {
  draft: string;
  unacknowledged: Message;
  /** The run that the user asked to stop, until it has ended. */
  stopping: string;
  /** The code of the problem that returned a message to the draft. */
  refusal: string;
  /** What a conversation that has no id yet is to be created with. */
  creation: { agent: string; title?: string };
  view: SavedView;
  /** The feedback forms that have an unsaved comment, each with its run's id. */
  comments: [string, Draft][];
  /** The rows above the composer. One that failed has its problem's code. */
  uploads: { name: string; size: number; code?: string }[];
}

/** One conversation's part of the tab's state. `name` is its id, once it has one. */
export class TabState {
  private closed = false;

  constructor(public name: string) {}

  /** Lists the names that have any of those keys. */
  static namesWith(...keys: (keyof Contents)[]): string[] {
    const stored = thisTab.keys(PREFIX).map((key) => key.slice(PREFIX.length).split("."));
    const found = stored.filter(([, key]) => keys.some((wanted) => wanted === key));
    return [...new Set(found.map(([name]) => name ?? ""))];
  }

  read<Key extends keyof Contents>(key: Key): Contents[Key] | null {
    return thisTab.read(`${PREFIX}${this.name}.${key}`);
  }

  write<Key extends keyof Contents>(key: Key, value: Contents[Key] | null): void {
    const save = () => thisTab.write(`${PREFIX}${this.name}.${key}`, value);
    if (this.closed || save()) return;
    // The storage is full. Other conversations' views go, since a transcript can rebuild one.
    for (const name of TabState.namesWith("view")) {
      if (name === this.name) continue;
      new TabState(name).write("view", null);
      if (save()) return;
    }
  }

  moveTo(name: string): void {
    const start = `${PREFIX}${this.name}.`;
    const entries = thisTab.keys(start).map((key) => [key, thisTab.read(key)] as const);
    this.forget();
    this.name = name;
    for (const [key, value] of entries) {
      thisTab.write(`${PREFIX}${name}.${key.slice(start.length)}`, value);
    }
  }

  forget(): void {
    thisTab.removeAll(`${PREFIX}${this.name}.`);
  }

  /** Ignores later writes, which could otherwise leave one user's words for the next. */
  close(): void {
    this.closed = true;
  }
}

export function keepFor(user: string): void {
  if (thisTab.read(OWNER) !== user) forgetEverything();
  thisTab.write(OWNER, user);
}

export function forgetEverything(): void {
  thisTab.removeAll(PREFIX);
}
