/** Embedded mode, which has no identity provider and prints a link with a token. */

import { jwtDecode } from "jwt-decode";
import { isAccepted } from "../api/broker";
import { lasting, thisTab } from "../browser/storage";
import { type LinkFault, Session, type SignInState } from "./session";

const KEY = "mothership.token";
const PLACE_KEY = "mothership.place";
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Where this tab was before its page was last unloaded, and who had last been signed in. */
interface Place {
  address: string;
  state: unknown;
  user: string | null;
}

/** Removes the token from the address, so that it is neither bookmarked nor passed on. */
export function takeTokenFromAddress(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(history.state, "", location.pathname);
  return token;
}

interface Link {
  token: string;
  /** Why it cannot be used. */
  fault: LinkFault | null;
}

/** Finds out whether a link's token can be used. It throws if the broker cannot be asked. */
export async function checkLink(token: string): Promise<Link> {
  const { kind } = stateOf(token);
  if (kind === "failed" || kind === "expired") return { token, fault: kind };
  // Only the broker can tell that a signature is cut short, or was made with a former key.
  return { token, fault: (await isAccepted(token)) ? null : "rejected" };
}

export class LinkSession extends Session {
  private expiry?: ReturnType<typeof setTimeout>;
  private lastUser: string | null = null;

  constructor(link: Link | null) {
    super();
    this.adopt(lasting.read<string>(KEY));
    if (link) this.arriveBy(link);
    addEventListener("storage", ({ key }) => {
      if (key === KEY) this.adopt(lasting.read<string>(KEY));
    });
    // A link pasted into an open tab changes only the fragment, which loads nothing.
    addEventListener("popstate", () => {
      const token = takeTokenFromAddress();
      if (token === null) return;
      checkLink(token).then(
        (checked) => this.follow(checked),
        () => this.refuseLink("unchecked"),
      );
    });
    addEventListener("pagehide", () => {
      const address = location.pathname + location.hash;
      thisTab.write(PLACE_KEY, { address, state: history.state, user: this.lastUser });
    });
  }

  async signOut(): Promise<void> {
    lasting.write(KEY, null);
    this.adopt(null);
  }

  protected async renew(): Promise<void> {
    this.become({ kind: "expired" });
  }

  /** Follows the link that loaded the page. A new one leads back to where the tab was. */
  private arriveBy(link: Link): void {
    if (!link.fault && link.token === this.token) return;
    this.follow(link);
    const place = thisTab.read<Place>(PLACE_KEY);
    const sameUser = !place?.user || !this.lastUser || place.user === this.lastUser;
    if (place && sameUser && location.pathname === "/") {
      history.replaceState(place.state, "", `${location.origin}${place.address}`);
    }
  }

  /** Signs in with a link. All tabs share the stored token, so only a good one replaces it. */
  private follow({ token, fault }: Link): void {
    if (fault) {
      this.refuseLink(fault);
      return;
    }
    this.refusedLink.setState(null, true);
    lasting.write(KEY, token);
    this.adopt(token);
  }

  private adopt(token: string | null): void {
    clearTimeout(this.expiry);
    const state: SignInState = token ? stateOf(token) : { kind: "signedOut" };
    this.lastUser = claimsOf(token ?? "").sub ?? this.lastUser;
    if (token && state.kind === "signedIn") {
      const wait = Math.min(millisecondsLeft(token), LONGEST_TIMEOUT_MS);
      this.expiry = setTimeout(() => this.adopt(token), wait);
    }
    this.become(state);
  }
}

function stateOf(token: string): SignInState {
  const { sub } = claimsOf(token);
  // A header can hold nothing else, and a link may have picked up a character on its way.
  if (!sub || !/^[\w.-]+$/.test(token)) return { kind: "failed" };
  if (millisecondsLeft(token) <= 0) return { kind: "expired" };
  return { kind: "signedIn", user: { id: sub, name: sub }, token };
}

function millisecondsLeft(token: string): number {
  return (claimsOf(token).exp ?? 0) * 1000 - Date.now();
}

function claimsOf(token: string): { sub?: string; exp?: number } {
  try {
    return jwtDecode(token) ?? {};
  } catch {
    return {};
  }
}
