import type { Problem } from "../api/problems";
import type { Words } from "./en";

export function explain({ code }: Problem, { problems }: Words): string {
  return Object.hasOwn(problems, code) ? problems[code as keyof typeof problems] : problems.unknown;
}
