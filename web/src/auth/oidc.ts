/** Sign-in at the installation's identity provider: the code flow with PKCE. */

import { ErrorResponse, type SignoutRedirectArgs, type User, UserManager } from "oidc-client-ts";
import type { SignIn } from "../api/generated";
import { Session } from "./session";

const CALLBACK = "/signed-in";
const RETRY_MS = 3000;
/** A token that is younger than this is not renewed for a run. */
const FRESH_MS = 5000;
/** How long a message waits for a new token, before it goes with the old one. */
const FRESHEN_MS = 5000;

export class OidcSession extends Session {
  private readonly manager: UserManager;
  private renewal: Promise<void> | null = null;
  private loadedAt = 0;

  constructor(issuer: string, settings: SignIn) {
    super();
    this.manager = new UserManager({
      authority: issuer,
      client_id: settings.client_id,
      scope: settings.scope,
      extraQueryParams: settings.parameters,
      redirect_uri: `${location.origin}${CALLBACK}`,
      // Providers compare this with the registered address exactly, so it has no trailing slash.
      post_logout_redirect_uri: location.origin,
      // One renewal at a time, below: a provider may revoke a refresh token that is used twice.
      automaticSilentRenew: false,
      requestTimeoutInSeconds: 15,
    });
    this.manager.events.addUserLoaded((user) => {
      this.loadedAt = Date.now();
      this.adopt(user);
    });
    this.manager.events.addAccessTokenExpiring(() => this.refresh().catch(console.warn));
    this.manager.events.addAccessTokenExpired(() => this.renew());
  }

  /** Finishes a sign-in that is under way, or takes up this tab's earlier one. */
  async start(): Promise<void> {
    if (location.pathname === CALLBACK) return this.finishSignIn();
    const user = await this.manager.getUser();
    // While the provider is unavailable, the page offers a new sign-in and goes on trying.
    if (user?.expired) await Promise.race([this.renew(), this.refresh().catch(console.warn)]);
    else if (user) this.adopt(user);
  }

  async signIn(): Promise<void> {
    try {
      await this.manager.signinRedirect({ state: location.pathname + location.hash });
    } catch (error) {
      this.fail(error);
    }
  }

  async signOut(): Promise<void> {
    // A renewal that is under way would bring a refresh token that is not revoked.
    await this.renewal?.catch(console.warn);
    const user = await this.manager.getUser();
    // Ending the provider's session leaves an offline token valid. Entra ID cannot revoke one.
    await this.manager.revokeTokens(["refresh_token"]).catch(console.warn);
    try {
      await this.manager.signoutRedirect(user ? this.signOutOptions(user) : {});
    } catch {
      // Not every provider has an end-session endpoint.
      await this.manager.removeUser();
    }
    this.become({ kind: "signedOut" });
  }

  override async freshen(): Promise<void> {
    if (!this.token || Date.now() - this.loadedAt < FRESH_MS) return;
    const patience = new Promise((resume) => setTimeout(resume, FRESHEN_MS));
    await Promise.race([this.refresh().catch(console.warn), patience]);
  }

  protected async renew(): Promise<void> {
    for (;;) {
      try {
        return await this.refresh();
      } catch (error) {
        // Only the provider can say that a refresh token is spent. A lost network does not.
        if (error instanceof ErrorResponse || !(await this.manager.getUser())?.refresh_token) break;
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
    await this.manager.removeUser();
    this.become({ kind: "expired" });
  }

  /** Cognito ignores the standard parameters of a sign-out, and needs two of its own. */
  private signOutOptions({ profile }: User): SignoutRedirectArgs {
    if (!("cognito:username" in profile)) return {};
    const { client_id } = this.manager.settings;
    return { extraQueryParams: { client_id, logout_uri: location.origin } };
  }

  private refresh(): Promise<void> {
    this.renewal ??= this.manager
      .signinSilent()
      .then(() => {})
      .finally(() => {
        this.renewal = null;
      });
    return this.renewal;
  }

  private async finishSignIn(): Promise<void> {
    try {
      returnTo((await this.manager.signinCallback())?.state);
    } catch (error) {
      returnTo((error as { state?: unknown }).state);
      this.fail(error);
    }
  }

  private adopt({ profile, access_token }: User): void {
    const name = profile.name ?? profile.email ?? profile.preferred_username ?? profile.sub;
    this.become({ kind: "signedIn", user: { id: profile.sub, name }, token: access_token });
  }

  private fail(error: unknown): void {
    this.become({ kind: "failed", detail: error instanceof Error ? error.message : undefined });
  }
}

function returnTo(address: unknown): void {
  const path = typeof address === "string" ? address : "/";
  history.replaceState(null, "", `${location.origin}${path}`);
}
