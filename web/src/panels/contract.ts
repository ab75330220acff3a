/** What the page gives a panel. The chat knows no more of a panel than this. */

import type { ComponentType } from "react";
import type { Tiles } from "../api/generated";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type State = { [key: string]: Json };
export type Language = "en" | "es";

export interface PanelProps {
  /**
   * Sent with each message, changed by the agent one top-level key at a time, and restored on
   * replay. It may come from a sandbox, so it can hold anything.
   */
  state: State;
  /** Replaces those top-level keys, and leaves the others. */
  update: (changes: State) => void;
  /** The fragment of a link to /PANEL, without its #. Each opening is a new object. */
  link: { fragment: string } | null;
  /** Calls one of the agent's services as the user. `path` starts with the service's name. */
  upstream: (path: string, request?: RequestInit) => Promise<Response>;
  language: Language;
  dark: boolean;
  tiles: Tiles | null;
}

export type Panel = ComponentType<PanelProps>;
