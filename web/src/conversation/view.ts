import { type AGUIEvent, EventType, type StateDeltaEvent } from "@ag-ui/core";
import { createStore, type StoreApi } from "zustand";
import type { Entry } from "../api/generated";
import type { State } from "../panels/contract";
import type { TabState } from "./tabState";

/** The panel's state, which both the user and the agent change. */
export class View {
  readonly store: StoreApi<State>;
  private seq: number;
  /** Whether the state of the present run is newer than what this tab saved. */
  private behind = false;

  constructor(private readonly tabState: TabState) {
    const view = tabState.read("view");
    this.store = createStore(() => view?.state ?? {});
    this.seq = view?.seq ?? 0;
  }

  readonly update = (changes: State): void => {
    this.keep({ ...this.store.getState(), ...changes });
  };

  /** Whether this tab has followed the transcript as far as that `seq`. */
  hasSeen(seq: number): boolean {
    return seq <= this.seq;
  }

  reset(): void {
    this.keep({});
  }

  /**
   * `ownRun` is a message that this tab sent. Of that run only deltas count, since its snapshot
   * would undo what the user has done since. Any other run brings its own state.
   */
  follow({ seq, event }: Entry, ownRun: string | undefined): void {
    if (this.hasSeen(seq)) return;
    this.seq = seq;
    if (event.type === EventType.RUN_STARTED) this.behind = event.runId !== ownRun;
    const state = this.store.getState();
    const whole = this.behind ? wholeState(event) : null;
    if (event.type === EventType.STATE_DELTA) this.keep(patched(state, event));
    else if (whole || event.type === EventType.RUN_STARTED) this.keep(whole ?? state);
  }

  private keep(state: State): void {
    this.store.setState(state, true);
    this.tabState.write("view", { seq: this.seq, state });
  }
}

function wholeState(event: AGUIEvent): State | null {
  if (event.type === EventType.RUN_STARTED) return asState(event.input?.state);
  return event.type === EventType.STATE_SNAPSHOT ? asState(event.snapshot) : null;
}

function asState(value: unknown): State | null {
  return typeof value === "object" && !Array.isArray(value) ? (value as State | null) : null;
}

/** Applies a state delta. It uses a Map, in which `__proto__` is an ordinary key. */
function patched(state: State, { delta }: StateDeltaEvent): State {
  const entries = new Map(Object.entries(state));
  for (const change of delta) {
    const key = change.path.slice(1).replaceAll("~1", "/").replaceAll("~0", "~");
    if (change.op === "add") entries.set(key, change.value);
    if (change.op === "remove") entries.delete(key);
  }
  return Object.fromEntries(entries);
}
