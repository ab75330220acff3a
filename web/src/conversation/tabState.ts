/** State that survives a reload. It is stored for this tab only, and belongs to one user. */

import type { Message } from "../api/generated";
import { thisTab } from "../browser/storage";
import type { State } from "../panels/contract";

const PREFIX = "mothership.kept.";
const OWNER = `${PREFIX}owner`;

interface Contents {
  draft: string;
  unacknowledged: Message;
  /** The panel's state, when the transcript had reached that `seq`. */
  view: { seq: number; state: State };
  failedUploads: { name: string; size: number; code: string }[];
}

export class TabState {
  constructor(private name: string) {}

  read<Key extends keyof Contents>(key: Key): Contents[Key] | null {
    return thisTab.read(`${PREFIX}${this.name}.${key}`);
  }

  write<Key extends keyof Contents>(key: Key, value: Contents[Key] | null): void {
    thisTab.write(`${PREFIX}${this.name}.${key}`, value);
  }

  moveTo(name: string): void {
    const moved = new TabState(name);
    for (const key of ["draft", "unacknowledged", "view", "failedUploads"] as const) {
      moved.write(key, this.read(key));
    }
    this.forget();
    this.name = name;
  }

  forget(): void {
    thisTab.removeAll(`${PREFIX}${this.name}.`);
  }
}

export function keepFor(user: string): void {
  if (thisTab.read(OWNER) !== user) forgetEverything();
  thisTab.write(OWNER, user);
}

export function forgetEverything(): void {
  thisTab.removeAll(PREFIX);
}
