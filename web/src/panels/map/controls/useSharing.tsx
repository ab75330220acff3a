/** Copies a link to the current map. */

import { Link } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { answered, isLoading, problemsOf } from "../data/findings";
import type { Results } from "../data/useResults";
import { joined } from "../state/links";
import type { View } from "../state/schema";
import { useWords } from "../words";
import { Notice } from "./Notices";

const CONFIRMED_MS = 4000;

type Outcome = "copied" | "noLink" | { byHand: string };

function linkTo(results: Results, view: View): string | null {
  const links = answered(results).map(({ result }) => result.link);
  if (!links.every((link) => link !== null)) return null;
  return joined(
    links.map((link) => new URL(link, location.href)),
    view,
  );
}

async function copy(link: string | null): Promise<Outcome> {
  if (!link) return "noLink";
  try {
    await navigator.clipboard.writeText(link);
    return "copied";
  } catch {
    // A page that is not served over HTTPS has no clipboard.
    return { byHand: link };
  }
}

export function useSharing(
  results: Results,
  view: View,
): { share?: () => void; notice: ReactNode } {
  const [latest, setLatest] = useState<{ results: Results; outcome: Outcome }>();
  useEffect(() => {
    if (latest?.outcome !== "copied") return;
    const timer = setTimeout(() => setLatest(undefined), CONFIRMED_MS);
    return () => clearTimeout(timer);
  }, [latest]);

  const whole = answered(results).length && !isLoading(results) && !problemsOf(results).length;
  const share = async () => setLatest({ results, outcome: await copy(linkTo(results, view)) });
  return {
    share: whole ? share : undefined,
    notice: latest?.results === results && <Shared outcome={latest.outcome} />,
  };
}

function Shared({ outcome }: { outcome: Outcome }) {
  const words = useWords();
  if (typeof outcome === "string") return <Notice icon={Link}>{words[outcome]}</Notice>;
  return (
    <Notice icon={Link}>
      <label>
        {words.copyByHand}
        <input
          className="field"
          readOnly
          value={outcome.byHand}
          onFocus={(e) => e.target.select()}
        />
      </label>
    </Notice>
  );
}
