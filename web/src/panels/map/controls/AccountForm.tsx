import { type SubmitEvent, useState } from "react";
import { ApiProblem } from "../data/client";
import type { Linking } from "../data/useAccount";
import type { Filters } from "../state/schema";
import { useWords } from "../words";
import { explanationOf } from "./explanations";
import { Button } from "./parts";

type Source = NonNullable<Filters["source"]>;

export function AccountForm({ account }: { account: Linking }) {
  const words = useWords();
  const [status, setStatus] = useState<"idle" | "busy" | ApiProblem>("idle");
  if (!account.available) return <p className="notice">{words.problems.linking_off}</p>;

  function attempt(change: Promise<void>) {
    setStatus("busy");
    change.then(() => "idle" as const, ApiProblem.from).then(setStatus);
  }
  // The token goes from the field to the request, and is kept nowhere else.
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    attempt(account.link(String(new FormData(event.currentTarget).get("token")).trim()));
    event.currentTarget.reset();
  }

  return (
    <form className="map-stack" onSubmit={submit}>
      <p role="status">{account.linked ? words.account.linked : words.account.about}</p>
      <label>
        <span className="map-label">{words.account.token}</span>
        <input className="field" type="password" name="token" autoComplete="off" required />
      </label>
      <p className="map-note">{words.account.tokenNote}</p>
      {status instanceof ApiProblem && (
        <p className="notice danger" role="alert">
          {explanationOf(status, words)}
        </p>
      )}
      <div className="map-row">
        <Button type="submit" className="button primary" disabled={status === "busy"}>
          {words.account.link}
        </Button>
        {account.linked && (
          <Button disabled={status === "busy"} onClick={() => attempt(account.unlink())}>
            {words.account.unlink}
          </Button>
        )}
      </div>
    </form>
  );
}

/** With no source named, the API searches the live one for a user who has linked an account. */
export function SourceChoice(props: { source?: Source; onChange: (source: Source) => void }) {
  const words = useWords();
  return (
    <select
      className="field"
      aria-label={words.filters.source}
      value={props.source ?? "live"}
      onChange={({ target }) => props.onChange(target.value as Source)}
    >
      <option value="local">{words.sourceNames.local}</option>
      <option value="live">{words.sourceNames.live}</option>
    </select>
  );
}
