/** Joins the agent's change of a panel's state with what the user has changed meanwhile. */

import type { Json, State, StateRules } from "../panels/contract";

type Part = Json | undefined;

/** Whether two values are equal, whatever the order of their keys. Null equals a missing key. */
export function same(one: Part, other: Part): boolean {
  if (one === other) return true;
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((each, index) => same(each, other[index]));
  }
  if (!isObject(one) || !isObject(other)) return (one ?? null) === (other ?? null);
  return keysOf(one, other).every((key) => same(partOf(one, key), partOf(other, key)));
}

/**
 * Returns the user's state, with the agent's changes to the `named` top-level keys.
 *
 * `base` is what the agent took the state to be. A part that only one of them changed keeps that
 * change. Where both changed the same part, the agent's is the later, and so it wins.
 */
export function merged(
  { base, user, agent }: { base: State; user: State; agent: State },
  named: string[],
  { indivisible, incidental }: StateRules,
): State {
  const changes = named.map((key): [string, Part] => {
    const [before, users, agents] = [partOf(base, key), partOf(user, key), partOf(agent, key)];
    if (incidental.includes(key)) return [key, agents];
    return [key, mergedPart(before, users, agents, !indivisible.includes(key))];
  });
  return objectOf([...Object.entries(user), ...changes]);
}

function mergedPart(base: Part, user: Part, agent: Part, divisible: boolean): Part {
  if (same(base, user)) return agent;
  if (same(base, agent)) return user;
  if (!divisible) return agent;
  const objects = [base ?? {}, user ?? {}, agent ?? {}];
  if (objects.every(isObject)) {
    const [before, users, agents] = objects as [State, State, State];
    const part = (key: string) =>
      mergedPart(partOf(before, key), partOf(users, key), partOf(agents, key), true);
    return objectOf(keysOf(users, agents).map((key) => [key, part(key)]));
  }
  const lists = [base ?? [], user ?? [], agent ?? []];
  if (!lists.every(isListOfTexts)) return agent;
  const [before, users, agents] = lists.map((list) => new Set(list)) as [Texts, Texts, Texts];
  const kept = [...new Set([...agents, ...users])].filter(
    (each) => !before.has(each) || (users.has(each) && agents.has(each)),
  );
  // An empty list often means "all", which neither of them asked for.
  return kept.length ? kept : agent;
}

type Texts = Set<string>;

export function isObject(value: unknown): value is State {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isListOfTexts(value: Json): value is string[] {
  return Array.isArray(value) && value.every((each) => typeof each === "string");
}

const keysOf = (one: State, other: State) => Object.keys({ ...one, ...other });

/** Reads a key, of which `__proto__` and `constructor` are ordinary ones. */
const partOf = (state: State, key: string) => (Object.hasOwn(state, key) ? state[key] : undefined);

/** Builds an object in which a later entry replaces an earlier, and `undefined` removes it. */
export function objectOf(entries: [string, Part][]): State {
  const kept = [...new Map(entries)].filter(([, value]) => value !== undefined);
  return Object.fromEntries(kept) as State;
}
