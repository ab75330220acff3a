import { createStore } from "zustand";

export interface User {
  id: string;
  name: string;
}

export type SignedOutReason = "signedOut" | "expired" | "failed" | "notSetUp";

export type SignInState =
  { kind: "signedIn"; user: User; token: string } | { kind: SignedOutReason; detail?: string };

/** Who is signed in. A subclass says where tokens come from. */
export abstract class Session {
  readonly store = createStore<SignInState>(() => ({ kind: "signedOut" }));

  get token(): string {
    const state = this.store.getState();
    return state.kind === "signedIn" ? state.token : "";
  }

  /** Absent where the page cannot start a sign-in itself. */
  signIn?(): Promise<void>;

  abstract signOut(): Promise<void>;

  /** Gets another token in place of one that no longer works, or ends the session. */
  async replace(stale: string): Promise<boolean> {
    if (stale && stale === this.token) await this.renew();
    return this.token !== "";
  }

  /** Tries to get a new token before a run, which keeps using it after the tab is closed. */
  async freshen(): Promise<void> {}

  protected abstract renew(): Promise<void>;

  protected become(state: SignInState): void {
    this.store.setState(state, true);
  }
}

export class NoSession extends Session {
  constructor() {
    super();
    this.become({ kind: "notSetUp" });
  }

  async signOut(): Promise<void> {}

  protected async renew(): Promise<void> {}
}
