import "./trace.css";
import { type ReactNode, useCallback } from "react";
import type { Origin, Spending, Trace } from "../api/generated";
import { useConversationId, useServices } from "../app/context";
import { useFormats, useWords } from "../language";
import { Loading } from "../ui/Loading";
import { Retry } from "../ui/Retry";
import { useLoaded } from "../ui/tasks";

const DIGEST_CHARS = 12;

/** What the run that started at `seq` ran on, and what it spent. */
export function TraceView({ seq }: { seq: number }) {
  const words = useWords().trace;
  const { broker } = useServices();
  const id = useConversationId() ?? "";
  const load = useCallback(() => broker.trace(id, seq), [broker, id, seq]);
  const { value: trace, problem, reload } = useLoaded(load);
  return (
    <section className="trace" aria-label={words.title}>
      {problem && <Retry problem={problem} retry={reload} />}
      {!problem && trace === undefined && <Loading />}
      {trace === null && <p className="muted">{words.none}</p>}
      {trace && (
        <dl>
          <SpendingRows trace={trace} />
          <OriginRows origin={trace.origin} />
        </dl>
      )}
    </section>
  );
}

function SpendingRows({ trace: { models, cost_usd } }: { trace: Trace }) {
  const words = useWords().trace;
  const cost = useCost();
  if (models.length === 0) return <Row term={words.model}>{words.noCalls}</Row>;
  const complete = models.every((spending) => spending.complete);
  return (
    <>
      {models.map((spending) => (
        <Row key={`${spending.model} ${spending.reason}`} term={words.model}>
          <ModelUse spending={spending} priced={models.length > 1} />
        </Row>
      ))}
      <Row term={words.cost}>{cost(cost_usd, complete)}</Row>
    </>
  );
}

function ModelUse({ spending, priced }: { spending: Spending; priced: boolean }) {
  const words = useWords().trace;
  const { count } = useFormats();
  const cost = useCost();
  const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = spending;
  const tokens = [
    words.input(count(spending.input_tokens)),
    words.output(count(spending.output_tokens)),
    read > 0 && words.cacheRead(count(read)),
    written > 0 && words.cacheWrite(count(written)),
  ];
  return (
    <>
      <p>
        <strong>{spending.model}</strong> · {words.calls(spending.calls)}
        {priced && ` · ${cost(spending.cost_usd, spending.complete)}`}
      </p>
      <p>{new Map(Object.entries(words.reasons)).get(spending.reason) ?? spending.reason}</p>
      <p>{words.tokens(tokens.filter(Boolean).join(", "))}</p>
      {!spending.complete && <p className="incomplete">{words.incomplete}</p>}
    </>
  );
}

function OriginRows({ origin }: { origin: Origin | null }) {
  const words = useWords().trace;
  if (!origin) return <Row term={words.sandbox}>{words.noSandbox}</Row>;
  const { harness, image, image_id, soul, skills } = origin;
  return (
    <>
      <Row term={words.harness}>{harness}</Row>
      <Row term={words.image}>
        {image ?? words.noImage} {image_id && <Digest digest={image_id} />}
      </Row>
      <Row term={words.soul}>{soul ? <Digest digest={soul} /> : words.notReported}</Row>
      <Row term={words.skills}>
        {skills.length === 0 && words.notReported}
        {skills.map(({ name, version, digest }) => (
          <p key={name}>
            {name} {version} <Digest digest={digest} />
          </p>
        ))}
      </Row>
    </>
  );
}

function Row({ term, children }: { term: string; children: ReactNode }) {
  return (
    <>
      <dt>{term}</dt>
      <dd>{children}</dd>
    </>
  );
}

/** Shortens a digest as Git and Docker do, dropping an image's repository and `sha256:`. */
function Digest({ digest }: { digest: string }) {
  const start = digest.lastIndexOf(":") + 1;
  return <code title={digest}>{digest.slice(start, start + DIGEST_CHARS)}</code>;
}

function useCost() {
  const words = useWords().trace;
  const { dollars } = useFormats();
  return (amount: number | null, complete: boolean) => {
    if (amount === null) return words.unknownCost;
    return complete ? dollars(amount) : words.atLeast(dollars(amount));
  };
}
