import type { Config } from "../api/generated";
import { LinkSession } from "./link";
import { NoSession, type Session } from "./session";

export async function startSession(config: Config, linkToken: string | null): Promise<Session> {
  // Anywhere else, a link with a token could sign its reader in as the link's author.
  if (config.embedded && (linkToken || !config.sign_in)) return new LinkSession(linkToken);
  if (!config.sign_in) return new NoSession();
  const { OidcSession } = await import("./oidc");
  const session = new OidcSession(config.issuer, config.sign_in);
  await session.start();
  return session;
}
