import { EventType, type StateDeltaEvent } from "@ag-ui/core";
import { createStore, type StoreApi } from "zustand";
import type { Entry } from "../api/generated";
import { stateRules } from "../panels";
import type { Json, State } from "../panels/contract";
import { isObject, merged, objectOf, same } from "./merging";
import type { TabState } from "./tabState";

// Fewer than the 50 entries that a browser keeps, so that the entry of each step still exists.
const MOST_STEPS = 40;
// All of a tab's conversations share some 5 million characters of storage.
const MOST_CHARS = 600_000;

/** One state in a panel's history. */
export interface Step {
  id: string;
  /** The step that this one was reached from, to which an undo leads. */
  parent?: string;
  /** Whether a run made it, and not the user at this tab. */
  byAgent?: boolean;
}

interface KeptStep {
  step: Step;
  state: State;
}

/** What survives a reload. An earlier version of the page saved only `seq` and `state`. */
export interface SavedView {
  /** How far the transcript had been followed. */
  seq: number;
  state: State;
  step?: Step;
  others?: KeptStep[];
  base?: State;
  ownRun?: string;
}

/**
 * The panel's state, which both the user and the agent change, and its history.
 *
 * Each change is a new step, unless only incidental keys change. `Navigation` ties the steps to
 * the browser's history. They are kept here and not in that history, which outlives a sign-out.
 */
export class View {
  readonly store: StoreApi<State>;
  readonly step: StoreApi<Step>;
  /** The steps apart from the present one, least recently shown first. */
  private others: KeptStep[];
  private seq: number;
  /** The state as the agent knows it, against which its changes are measured. */
  private base: State;
  /** The last message that this tab sent. */
  private ownRun: string | undefined;
  /** Whether the present run came with no state, so that only its snapshot tells what it has. */
  private stateless = false;

  constructor(private readonly tabState: TabState) {
    const saved: SavedView = tabState.read("view") ?? { seq: 0, state: {} };
    this.store = createStore(() => saved.state);
    this.step = createStore<Step>(() => saved.step ?? { id: newId() });
    this.others = saved.others ?? [];
    this.seq = saved.seq;
    this.base = saved.base ?? saved.state;
    this.ownRun = saved.ownRun;
  }

  /** Whether the panel has been given nothing to show yet. */
  get blank(): boolean {
    return same(essence(this.store.getState()), {});
  }

  /** The step to which an undo leads, if it is still kept. */
  get earlier(): string | null {
    return this.find(this.step.getState().parent)?.step.id ?? null;
  }

  readonly update = (changes: State): void => {
    this.change({ ...this.store.getState(), ...changes });
  };

  /** Changes the state without making a step. */
  readonly amend = (changes: State): void => {
    this.show({ ...this.present, state: { ...this.store.getState(), ...changes } });
  };

  reset(): void {
    this.change({});
  }

  /** Starts again from nothing. The steps so far are kept, but no undo leads to them. */
  restart(): void {
    this.show({ step: { id: newId() }, state: {} });
  }

  /** Shows that step, and returns whether it is one of this view's. */
  goTo(id: string | undefined): boolean {
    const kept = this.find(id);
    if (kept) this.show(kept);
    return !!kept;
  }

  /** Notes that this tab sent that message, whose state is then no news to it. */
  sent(run: string): void {
    this.ownRun = run;
    this.save();
  }

  /** Whether this tab has followed the transcript as far as that `seq`. */
  hasSeen(seq: number): boolean {
    return seq <= this.seq;
  }

  /** Applies an event. A run from another tab or a terminal brings its own state. */
  follow({ seq, event }: Entry): void {
    if (this.hasSeen(seq)) return;
    this.seq = seq;
    if (event.type === EventType.RUN_STARTED) {
      const given: unknown = event.input?.state;
      this.stateless = !isObject(given);
      this.learn(given, event.runId !== this.ownRun);
    }
    if (event.type === EventType.STATE_SNAPSHOT) this.learn(event.snapshot, this.stateless);
    if (event.type === EventType.STATE_DELTA) this.merge(event);
  }

  private learn(agents: unknown, shown: boolean): void {
    if (isObject(agents)) this.base = agents;
    if (isObject(agents) && shown) this.change(agents, true);
    else this.save();
  }

  private merge({ delta }: StateDeltaEvent): void {
    const changes = delta.map((change): [string, Json | undefined] => [
      change.path.slice(1).replaceAll("~1", "/").replaceAll("~0", "~"),
      change.op === "add" ? change.value : undefined,
    ]);
    const base = this.base;
    this.base = objectOf([...Object.entries(base), ...changes]);
    const named = changes.map(([key]) => key);
    const user = this.store.getState();
    this.change(merged({ base, user, agent: this.base }, named, stateRules), true);
  }

  private change(state: State, byAgent = false): void {
    const { step, state: before } = this.present;
    if (same(essence(state), essence(before))) this.show({ step, state });
    // Nobody wants to go back to an empty panel, so the first state takes its place.
    else if (this.blank) this.show({ step: { ...step, byAgent }, state });
    else this.show({ step: { id: newId(), parent: step.id, byAgent }, state });
  }

  private get present(): KeptStep {
    return { step: this.step.getState(), state: this.store.getState() };
  }

  private find(id: string | undefined): KeptStep | undefined {
    return [this.present, ...this.others].find(({ step }) => step.id === id);
  }

  private show({ step, state }: KeptStep): void {
    if (step.id !== this.present.step.id) {
      const others = this.others.filter((other) => other.step.id !== step.id);
      this.others = latest([...others, this.present]);
    }
    this.store.setState(state, true);
    this.step.setState(step, true);
    this.save();
  }

  private save(): void {
    const { seq, others, base, ownRun } = this;
    const saved: SavedView = { ...this.present, seq, others, base, ownRun };
    this.tabState.write("view", saved);
  }
}

/** The state without its incidental keys. */
function essence(state: State): State {
  return objectOf(Object.entries(state).filter(([key]) => !stateRules.incidental.includes(key)));
}

/** Returns as many of the last steps as there is room for. */
function latest(steps: KeptStep[]): KeptStep[] {
  let room = MOST_CHARS;
  const tooOld = steps.findLastIndex((step) => {
    room -= JSON.stringify(step).length;
    return room < 0;
  });
  return steps.slice(tooOld + 1).slice(-MOST_STEPS);
}

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
