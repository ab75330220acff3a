import { createStore } from "zustand";
import type { Broker } from "../api/broker";
import type { Check, StoredReceipt } from "../api/generated";

interface Fetching {
  /** Counts the fetches, after which runs are redrawn. A receipt that is an event needs none. */
  fetches: number;
  failed: boolean;
}

/** Returns the ids of the receipts that a message cites. */
export function citedBy(check: Check | undefined): string[] {
  // Only a citation that led to a value has a label.
  return check?.figures.flatMap(({ receipt, label }) => (receipt && label ? [receipt] : [])) ?? [];
}

/** A conversation's receipts: those of the loaded runs, and the earlier ones that these cite. */
export class Receipts {
  readonly store = createStore<Fetching>(() => ({ fetches: 0, failed: false }));
  readonly byId = new Map<string, StoredReceipt>();
  private readonly missing = new Set<string>();

  constructor(
    private readonly broker: Broker,
    private readonly conversationId: () => string,
  ) {}

  add(receipt: StoredReceipt): void {
    this.byId.set(receipt.id, receipt);
    this.missing.delete(receipt.id);
  }

  /** Notes what a message cites, for the next `fetchMissing`. */
  need(check: Check): void {
    for (const id of citedBy(check)) if (!this.byId.has(id)) this.missing.add(id);
  }

  readonly fetchMissing = async (): Promise<void> => {
    if (this.missing.size === 0) return;
    // One at a time, since the broker limits how many requests a user has in progress.
    for (const id of this.missing) {
      const receipt = await this.broker.receipt(this.conversationId(), id).catch(() => null);
      if (!receipt) return this.publish(true);
      this.add(receipt);
    }
    this.publish(false);
  };

  private publish(failed: boolean): void {
    this.store.setState(({ fetches }) => ({ fetches: fetches + 1, failed }));
  }
}
