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
  /** Replaces those top-level keys, and leaves the others. It is a step that Back can undo. */
  update: (changes: State) => void;
  /** Like `update`, for a change that the panel makes by itself. It is no step. */
  amend: (changes: State) => void;
  /** Takes back the last step, the user's or the agent's. Null if there is none. */
  undo: (() => void) | null;
  /** Whether the last step was made by a run, and not by the user at this tab. */
  byAgent: boolean;
  /** Changes whenever a run ends, which may have changed the data that the panel shows. */
  runsEnded: number;
  /** The fragment of a link to /PANEL, without its #. Each opening is a new object. */
  link: { fragment: string } | null;
  /** Calls one of the agent's services as the user. `path` starts with the service's name. */
  upstream: (path: string, request?: RequestInit) => Promise<Response>;
  /** Reports how many unread things it has. The page shows that while the panel is out of sight. */
  setUnread: (count: number) => void;
  /** Puts a question in the message box, for the user to send. With no model, it is the command. */
  propose: (proposal: { question: string; command: string }) => void;
  /** The same object for as long as this user is signed in: a key to what outlasts the panel. */
  user: object;
  language: Language;
  dark: boolean;
  tiles: Tiles | null;
}

/** How the page treats some top-level keys of a panel's state. */
export interface StateRules {
  /** Their parts only make sense together, so the user's and the agent's are never mixed. */
  indivisible: string[];
  /** They say how the state is looked at. A change is no step, and the agent's always applies. */
  incidental: string[];
}

export type Panel = ComponentType<PanelProps>;
