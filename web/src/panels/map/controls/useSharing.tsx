/** Copies a link to the current map, and tells the sender who can open it. */

import { Link } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { Language } from "../../contract";
import { answered, isLoading, problemsOf } from "../data/findings";
import type { Results } from "../data/useResults";
import { joined } from "../state/links";
import type { Reading } from "../state/schema";
import { SHARING_WORDS } from "../words/sharing";
import { Notice } from "./Notices";

const CONFIRMED_MS = 4000;
const NARROWEST_FIRST = ["you", "organisation"] as const;

type Outcome = "copied" | "noLink" | { byHand: string };
type Readers = (typeof NARROWEST_FIRST)[number] | "everyone";

/** Builds on the API's links, which hide the names of private areas and lists. */
function linkTo(results: Results, reading: Reading): string | null {
  const links = answered(results).map(({ result }) => result.link);
  if (!links.every((link) => link !== null)) return null;
  return joined(
    links.map((link) => new URL(link, location.href)),
    reading,
  );
}

function readersOf(results: Results): Readers {
  const all = answered(results).map(({ result }) => result.link_readers);
  return NARROWEST_FIRST.find((readers) => all.includes(readers)) ?? "everyone";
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
  reading: Reading,
  language: Language,
): { share?: () => void; notice: ReactNode } {
  const [latest, setLatest] = useState<{ results: Results; outcome: Outcome }>();
  const readers = readersOf(results);
  useEffect(() => {
    // A warning stays until the query changes, since the sender may have left to paste the link.
    if (latest?.outcome !== "copied" || readers !== "everyone") return;
    const timer = setTimeout(() => setLatest(undefined), CONFIRMED_MS);
    return () => clearTimeout(timer);
  }, [latest, readers]);

  const whole = answered(results).length && !isLoading(results) && !problemsOf(results).length;
  const share = async () => setLatest({ results, outcome: await copy(linkTo(results, reading)) });
  return {
    share: whole ? share : undefined,
    notice: latest?.results === results && (
      <Shared outcome={latest.outcome} readers={readers} language={language} />
    ),
  };
}

function Shared(props: { outcome: Outcome; readers: Readers; language: Language }) {
  const { outcome, readers, language } = props;
  const words = SHARING_WORDS[language];
  if (outcome === "noLink") return <Notice icon={Link}>{words.noLink}</Notice>;
  return (
    <Notice icon={Link} tone={readers === "everyone" ? undefined : "warning"}>
      {outcome === "copied" ? (
        words.copied
      ) : (
        <label>
          {words.byHand}
          <input
            className="field"
            readOnly
            value={outcome.byHand}
            onFocus={(e) => e.target.select()}
          />
        </label>
      )}{" "}
      {words.readers[readers]}
    </Notice>
  );
}
