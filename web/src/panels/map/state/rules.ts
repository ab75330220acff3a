import type { StateRules } from "../../contract";

export const MAP_RULES: StateRules = {
  indivisible: ["time", "drawn"],
  incidental: ["view", "timeline", "visible"],
};
