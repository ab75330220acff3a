/** Lists the data behind the map, as an analyst would cite it. */

import { answered, distinct, regionsOf } from "../data/findings";
import type { Coverage, Provenance } from "../data/generated";
import type { Results } from "../data/useResults";
import { useWords, type Words } from "../words";
import * as format from "../words/formats";
import { ByLayer } from "./ByLayer";
import { type Fact, Facts } from "./parts";

export function Sources({ results, onRetry }: { results: Results; onRetry: () => void }) {
  const words = useWords();
  const all = answered(results).map(({ result }) => result.provenance);
  const used = [...all.flatMap(({ boundaries }) => boundaries), ...regionsOf(results)];
  const boundaries = distinct(used, ({ id }) => id).map(
    ({ name, source, precision }) => `${name}\n${source}\n${precision}`,
  );
  const credits = all.flatMap(({ datasets }) => datasets.map((each) => each.credit ?? each.name));
  return (
    <>
      <ByLayer results={results} onRetry={onRetry}>
        {(_, result) => <Facts facts={factsOf(result.provenance, words)} />}
      </ByLayer>
      <Texts title={words.sources.warnings} texts={all.flatMap(({ warnings }) => warnings)} warns />
      <Texts title={words.sources.boundaries} texts={boundaries} />
      <Texts title={words.sources.credits} texts={credits} />
    </>
  );
}

function factsOf({ source, queried_at, coverage }: Provenance, words: Words): Fact[] {
  const { sources } = words;
  return [
    [words.filters.source, words.sourceNames[source]],
    [sources.queried, format.moment(words, queried_at)],
    [sources.cutoff, coverage?.cutoff && format.moment(words, coverage.cutoff)],
    [
      sources.coverage,
      coverage && `${sources.statuses[coverage.status]}\n${daysOf(coverage, words)}`,
    ],
  ];
}

function daysOf({ days, days_with_data }: Coverage, words: Words): string {
  if (!days) return "";
  if (days === 1) return days_with_data ? words.sources.dayWithData : words.sources.dayWithout;
  const some = days_with_data ?? 0;
  return words.sources.days(format.number(words, some), format.number(words, days), some === 1);
}

function Texts({ title, texts, warns }: { title: string; texts: string[]; warns?: boolean }) {
  if (!texts.length) return null;
  return (
    <section>
      <h3 className="map-label">{title}</h3>
      <ul className="map-texts">
        {[...new Set(texts)].map((text) => (
          <li key={text} className={warns ? "notice warning" : undefined}>
            {text}
          </li>
        ))}
      </ul>
    </section>
  );
}
