/** Embedded mode, which has no identity provider and prints a link with a token. */

import { jwtDecode } from "jwt-decode";
import { lasting } from "../browser/storage";
import { Session, type SignInState } from "./session";

const KEY = "mothership.token";
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Removes the token from the address, so that it is neither bookmarked nor passed on. */
export function takeTokenFromAddress(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname);
  return token;
}

export class LinkSession extends Session {
  private expiry?: ReturnType<typeof setTimeout>;

  constructor(given: string | null) {
    super();
    this.accept(given ?? lasting.read<string>(KEY));
    addEventListener("storage", ({ key }) => {
      if (key === KEY) this.adopt(lasting.read<string>(KEY));
    });
    // A link pasted into an open tab changes only the fragment, which loads nothing.
    addEventListener("popstate", () => this.accept(takeTokenFromAddress()));
  }

  async signOut(): Promise<void> {
    lasting.write(KEY, null);
    this.adopt(null);
  }

  protected async renew(): Promise<void> {
    this.become({ kind: "expired" });
  }

  private accept(token: string | null): void {
    if (!token) return;
    this.adopt(token);
    if (this.token) lasting.write(KEY, token);
  }

  private adopt(token: string | null): void {
    clearTimeout(this.expiry);
    this.become(token ? this.stateOf(token) : { kind: "signedOut" });
  }

  private stateOf(token: string): SignInState {
    const { sub, exp = 0 } = claimsOf(token);
    if (!sub) return { kind: "failed" };
    const left = exp * 1000 - Date.now();
    if (left <= 0) return { kind: "expired" };
    this.expiry = setTimeout(() => this.adopt(token), Math.min(left, LONGEST_TIMEOUT_MS));
    return { kind: "signedIn", user: { id: sub, name: sub }, token };
  }
}

function claimsOf(token: string): { sub?: string; exp?: number } {
  try {
    return jwtDecode(token) ?? {};
  } catch {
    return {};
  }
}
