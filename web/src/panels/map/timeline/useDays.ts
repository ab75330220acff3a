/** Fetches the figures by day: of the period, and of the frame of days that is shown around it. */

import { useMemo, useState } from "react";
import type { Group } from "../data/generated";
import { conditionsOf } from "../data/search";
import { type Asking, useSearch } from "../data/useSearch";
import { type Period, plain } from "../state/periods";
import type { Query } from "../state/schema";
import { type Subject, seriesOf } from "./days";

const textOf = (period: Period) => JSON.stringify(plain(period));

/** While `held`, no request starts. */
export function useDays(asking: Asking, subject: Subject, query: Query, held: boolean) {
  // The frame stays while the period is chosen on the timeline, so that a drag can be corrected.
  // A period from anywhere else becomes the frame.
  const [kept, setKept] = useState<{ frame: Period; periods: string[] }>();
  const period = textOf(query.time);
  const keeps = kept?.periods.includes(period);
  if (kept && !keeps) setKept(undefined);
  const frame = kept && keeps ? kept.frame : query.time;
  const isWider = textOf(frame) !== period;

  // The period has its own request, since an event counts on its first day in the period.
  const request = (time: Period) => ({ ...conditionsOf(subject, { ...query, time }), by: ["day"] });
  const ofFrame = useSearch<Group>(asking, subject, request(frame), held);
  const ofPart = useSearch<Group>(asking, subject, isWider ? request(query.time) : null, held);
  const ofPeriod = isWider ? ofPart : ofFrame;
  const around = useMemo(() => ofFrame.result && seriesOf(ofFrame.result), [ofFrame]);
  const inside = useMemo(() => ofPeriod.result && seriesOf(ofPeriod.result), [ofPeriod]);

  const outcomes = [ofPeriod, ofFrame];
  return {
    frame,
    isWider,
    around,
    inside,
    result: ofPeriod.result,
    hasHours: outcomes.every(({ result }) => !result || typeof result.total?.hours === "number"),
    loading: outcomes.some(({ status }) => status === "loading"),
    problem: outcomes.find((each) => each.status === "failed")?.problem,
    showFrame: (frame: Period) => setKept({ frame, periods: [period] }),
    keepFrameFor: (next: Period) =>
      setKept({ frame, periods: [...(kept?.periods ?? [period]), textOf(next)] }),
  };
}
