import { createStore } from "zustand";

export interface User {
  id: string;
  name: string;
}

export type SignedOutReason = "signedOut" | "expired" | "failed" | "notSetUp";

export type SignInState =
  { kind: "signedIn"; user: User; token: string } | { kind: SignedOutReason; detail?: string };

/** `failed`: not a token. `rejected`: the broker does not accept it. `unchecked`: no answer. */
export type LinkFault = "failed" | "expired" | "rejected" | "unchecked";

/** Who is signed in. A subclass says where tokens come from. */
export abstract class Session {
  readonly store = createStore<SignInState>(() => ({ kind: "signedOut" }));
  /** Why a sign-in link was ignored, while the user stayed signed in. */
  readonly refusedLink = createStore<LinkFault | null>(() => null);

  get userId(): string | null {
    const state = this.store.getState();
    return state.kind === "signedIn" ? state.user.id : null;
  }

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

  /** Reports a sign-in link that cannot be used. It never ends a session that works. */
  refuseLink(fault: LinkFault): void {
    if (this.token) this.refusedLink.setState(fault, true);
    // To the user, a link that was signed with a former key is an old one.
    else this.become({ kind: fault === "expired" || fault === "rejected" ? "expired" : "failed" });
  }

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
