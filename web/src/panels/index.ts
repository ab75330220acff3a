/** The panels that a profile can name. Each is loaded only for an agent that has it. */

import { lazy } from "react";
import type { Panel, StateRules } from "./contract";
import { MAP_RULES } from "./map/state/rules";

export const panels = new Map<string, Panel>([["map", lazy(() => import("./map"))]]);

/** The rules of every panel's keys. A conversation is replayed before its panel is known. */
export const stateRules: StateRules = MAP_RULES;
