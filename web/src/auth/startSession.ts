import type { Config } from "../api/generated";
import { checkLink, LinkSession } from "./link";
import { NoSession, type Session } from "./session";

export async function startSession(config: Config, linkToken: string | null): Promise<Session> {
  // Anywhere else, a link with a token could sign its reader in as the link's author.
  const token = config.embedded ? linkToken : null;
  // The token is checked before any session exists, since that may fail and be tried again.
  const link = token === null ? null : await checkLink(token);
  if (config.embedded && (!config.sign_in || (link && !link.fault))) return new LinkSession(link);
  if (!config.sign_in) return new NoSession();
  const { OidcSession } = await import("./oidc");
  const session = new OidcSession(config.issuer, config.sign_in);
  await session.start();
  if (link?.fault) session.refuseLink(link.fault);
  return session;
}
