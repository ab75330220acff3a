/** Lists the data behind the map, as an analyst would cite it. */

import { answered, distinct, regionsOf } from "../data/findings";
import type { Provenance } from "../data/generated";
import type { Results } from "../data/useResults";
import { useWords, type Words } from "../words";
import * as format from "../words/formats";
import { type Fact, Facts } from "./parts";

export function Sources({ results }: { results: Results }) {
  const words = useWords();
  const layers = answered(results);
  if (!layers.length) return <p className="map-note">{words.sources.none}</p>;
  const all = layers.map(({ result }) => result.provenance);
  const used = [...all.flatMap(({ boundaries }) => boundaries), ...regionsOf(results)];
  const boundaries = distinct(used, ({ id }) => id).map(
    ({ name, source, precision }) => `${name}\n${source}\n${precision}`,
  );
  const credits = all.flatMap(({ datasets }) => datasets.map((each) => each.credit ?? each.name));
  return (
    <>
      {layers.map(({ layer, result }) => (
        <section key={layer}>
          <h3 className="map-label">{words.layers[layer]}</h3>
          <Facts facts={factsOf(result.provenance, words)} />
        </section>
      ))}
      <Texts title={words.sources.warnings} texts={all.flatMap(({ warnings }) => warnings)} warns />
      <Texts title={words.sources.boundaries} texts={boundaries} />
      <Texts title={words.sources.credits} texts={credits} />
    </>
  );
}

function factsOf({ source, queried_at, coverage }: Provenance, words: Words): Fact[] {
  const { sources } = words;
  const count = (days?: number | null) => format.number(words, days ?? 0);
  const days = coverage?.days && sources.days(count(coverage.days_with_data), count(coverage.days));
  return [
    [words.filters.source, words.sourceNames[source]],
    [sources.queried, format.moment(words, queried_at)],
    [sources.cutoff, coverage?.cutoff && format.moment(words, coverage.cutoff)],
    [sources.coverage, coverage && `${sources.statuses[coverage.status]}\n${days || ""}`],
  ];
}

/** These are the API's own sentences, which are in English. */
function Texts({ title, texts, warns }: { title: string; texts: string[]; warns?: boolean }) {
  if (!texts.length) return null;
  return (
    <section>
      <h3 className="map-label">{title}</h3>
      <ul className="map-texts" lang="en">
        {[...new Set(texts)].map((text) => (
          <li key={text} className={warns ? "notice warning" : undefined}>
            {text}
          </li>
        ))}
      </ul>
    </section>
  );
}
