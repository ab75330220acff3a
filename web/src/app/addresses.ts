import { panels } from "../panels";

export interface PanelLink {
  panel: string;
  fragment: string;
}

export function conversationAddress(id: string): string {
  return `/c/${id}`;
}

export function conversationIn(path: string): string | null {
  return /^\/c\/([^/]+)$/.exec(path)?.[1] ?? null;
}

export function panelAddress({ panel, fragment }: PanelLink): string {
  return `/${panel}#${fragment}`;
}

export function panelLinkIn(address: string): PanelLink | null {
  const url = resolved(address);
  const panel = url?.pathname.slice(1) ?? "";
  if (url?.origin !== location.origin || !panels.has(panel)) return null;
  const fragment = url.hash.slice(1);
  // Opened in a new tab, such a fragment would be taken for a sign-in link.
  return new URLSearchParams(fragment).has("token") ? null : { panel, fragment };
}

/** The address, if it is a web page elsewhere or an email address. */
export function outsideLinkIn(address: string): string | null {
  const url = resolved(address);
  const safe = url && ["https:", "http:", "mailto:"].includes(url.protocol);
  return safe && url.origin !== location.origin ? url.href : null;
}

function resolved(address: string): URL | null {
  try {
    return new URL(address, location.origin);
  } catch {
    return null;
  }
}
