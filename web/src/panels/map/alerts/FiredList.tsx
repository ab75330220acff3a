import { MessageSquare } from "lucide-react";
import { useEffect, useState } from "react";
import type { PanelProps, State } from "../../contract";
import { describe, idOf, joined } from "../controls/descriptions";
import { explanationOf } from "../controls/explanations";
import { Button, IconButton, MarkIcon } from "../controls/parts";
import { ApiProblem, call, type Upstream } from "../data/client";
import type { Fired, FiredPage } from "../data/generated";
import { stateOf } from "../state/links";
import { useWords } from "../words";
import * as format from "../words/formats";
import type { Alerts } from "./useAlerts";
import { useAttempt } from "./useAttempt";
import type { AlertWords } from "./words";

const PAGE = 25;

interface Props extends Pick<PanelProps, "propose"> {
  alerts: Alerts;
  upstream: Upstream;
  said: AlertWords;
  onShow: (changes: State) => void;
}

/** What has fired, newest first. Opening one marks it as read. */
export function FiredList({ alerts, upstream, said, onShow, propose }: Props) {
  const words = useWords();
  const { attempt, failure } = useAttempt();
  const [cursor, setCursor] = useState<string | null>(null);
  const { page, problem } = useFired(upstream, cursor, [alerts.list]);

  const unreadable = problem && !alerts.problem && (
    <p className="notice danger" role="alert">
      {explanationOf(problem, words)}
    </p>
  );
  if (!page) return unreadable || <p className="map-note">{words.loading}</p>;

  const markRead = (marks: object) => attempt(() => alerts.change("alerts/read", marks));
  async function show({ id, link, unread, event }: Fired) {
    if (unread) markRead({ ids: [id] });
    if (!link) return;
    const linked = await stateOf(link.slice(link.indexOf("#") + 1));
    const alone = !idOf(event) || String(linked.layers) === "tracks";
    onShow(alone ? linked : { ...linked, layers: ["events", "tracks"] });
  }
  async function ask(fired: Fired) {
    const { alert, alert_id, event } = fired;
    await show(fired);
    // A vessel chooses its own name, so that is never put in the user's mouth.
    const id = idOf(event);
    const vessel = id ? said.vessel(id) : words.details.unidentified;
    const start = format.moment(words, event.start);
    propose({
      question: said.question(alert, words.events[event.type], vessel, start),
      command: `skylight alerts fired ${alert_id}`,
    });
  }

  const [newest] = page.items;
  return (
    <>
      {unreadable}
      {failure}
      {page.warnings.map((warning) => (
        <p key={warning} className="notice warning">
          {warning}
        </p>
      ))}
      {!newest && <p>{said.nothingFired}</p>}
      {newest && !cursor && alerts.unread > 0 && (
        // What fires after this page was read stays unread.
        <Button onClick={() => markRead({ through: newest.fired_at })}>{said.readAll}</Button>
      )}
      <ul className="map-fired">
        {page.items.map((fired) => (
          <FiredRow key={fired.id} {...{ fired, said }} onShow={show} onAsk={ask} />
        ))}
      </ul>
      <div className="map-choices">
        {cursor && <Button onClick={() => setCursor(null)}>{said.newest}</Button>}
        {page.next && <Button onClick={() => setCursor(page.next ?? null)}>{said.older}</Button>}
      </div>
    </>
  );
}

interface RowProps {
  fired: Fired;
  said: AlertWords;
  onShow: (fired: Fired) => void;
  onAsk: (fired: Fired) => void;
}

function FiredRow({ fired, said, onShow, onAsk }: RowProps) {
  const words = useWords();
  // The event is as it was when it fired, so it may well have ended since.
  const record = { ...fired.event, ongoing: false };
  const { mark, title, summary, warning } = describe({ layer: "events", record }, words);
  return (
    <li className="map-list" data-unread={fired.unread}>
      <button type="button" onClick={() => onShow(fired)}>
        <strong className="map-row">
          {mark && <MarkIcon mark={mark} />}
          {fired.alert}
          {fired.unread && <span className="count"> {said.unread}</span>}
        </strong>
        <span className="map-note">
          {joined(title, summary)}
          {`\n${said.firedAt(format.moment(words, fired.fired_at))}`}
          {record.inferred && `\n${warning}`}
        </span>
        {record.synthetic && <span className="map-synthetic"> {words.synthetic}</span>}
      </button>
      <IconButton icon={MessageSquare} label={said.ask} onClick={() => onAsk(fired)} />
    </li>
  );
}

/** Reads a page, and again when one of the `occasions` changes. The last one stays meanwhile. */
function useFired(upstream: Upstream, cursor: string | null, occasions: unknown[]) {
  const [known, setKnown] = useState<{ page?: FiredPage; problem?: ApiProblem }>({});
  useEffect(() => {
    let current = true;
    call<FiredPage>(upstream, "POST", "alerts/fired", { limit: PAGE, cursor }).then(
      (page) => current && setKnown({ page }),
      (error) => current && setKnown(({ page }) => ({ page, problem: ApiProblem.from(error) })),
    );
    return () => {
      current = false;
    };
  }, [upstream, cursor, ...occasions]);
  return known;
}
