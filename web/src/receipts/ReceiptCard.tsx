// biome-ignore-all lint/suspicious/noArrayIndexKey: a receipt never changes

import { ArrowUpRight, ChevronRight, ReceiptText, TriangleAlert, Undo2 } from "lucide-react";
import { Fragment, type ReactNode, useEffect, useRef } from "react";
import type { StoredReceipt } from "../api/generated";
import { outsideLinkIn, panelAddress, panelLinkIn } from "../app/addresses";
import { useServices } from "../app/context";
import { useWords } from "../language";
import { InnerLink } from "../ui/InnerLink";
import { Scroller } from "../ui/Scroller";
import type { Card, Citation } from "./citations";
import { useWording } from "./wording";

/** A longer heading gets a wider column, or it would have a line for each word. */
const SHORT_HEADING_CHARS = 14;

interface Props {
  card: Card;
  /** Warnings that are shown under the cards, and not on this one. */
  warningsBelow: ReadonlySet<string>;
  open: boolean;
  toggle: () => void;
  /** The citation that the user followed to this card. Each click gives a new object. */
  followed: Citation | null;
}

export function ReceiptCard({
  card: { receipt, earlier },
  warningsBelow,
  open,
  toggle,
  followed,
}: Props) {
  const words = useWords().receipts;
  const wording = useWording();
  const card = useRef<HTMLElement>(null);
  const title = wording.text(receipt, receipt.title);
  const warnings = wording.warnings(receipt);
  const own = warnings.filter((warning) => !warningsBelow.has(warning));
  const others = warnings.length - own.length;

  useEffect(() => {
    if (!followed) return;
    card.current?.scrollIntoView({ block: "nearest" });
    const cited = card.current?.querySelector<HTMLElement>("[aria-current=true]");
    cited?.scrollIntoView({ block: "nearest", inline: "nearest" });
    cited?.focus({ preventScroll: true });
  }, [followed]);

  const goBack = () => followed?.from.focus();

  return (
    <figure
      ref={card}
      className="card receipt"
      onKeyDown={({ key }) => key === "Escape" && goBack()}
      aria-label={words.named(receipt.id, title)}
    >
      <figcaption>
        <button type="button" aria-expanded={open} onClick={toggle}>
          <ReceiptText size={16} />
          <span className="receipt-title">
            <strong>{title}</strong>
            {!open && receipt.period && wording.period(receipt.period)}
          </span>
          <small className="receipt-id">{earlier ? words.earlier(receipt.id) : receipt.id}</small>
          <ChevronRight size={14} />
        </button>
      </figcaption>
      {open && (
        <>
          <Values receipt={receipt} cited={followed?.name} />
          <Rows receipt={receipt} cited={followed?.name} />
          <Attribution receipt={receipt} />
          <Warnings items={others > 0 ? [words.warningsBelow(others), ...own] : own} />
          <footer>
            <span className="muted">{words.from(receipt.upstream)}</span>
            {followed && (
              <button
                type="button"
                className="button quiet"
                aria-keyshortcuts="Escape"
                onClick={goBack}
              >
                <Undo2 size={14} /> {words.back}
              </button>
            )}
            {receipt.link && <Link address={receipt.link} />}
          </footer>
        </>
      )}
    </figure>
  );
}

interface ValuesProps {
  receipt: StoredReceipt;
  /** The name of the value to point out. */
  cited?: string | null;
}

const POINTED_OUT = { "aria-current": true, tabIndex: -1 };

function Values({ receipt, cited }: ValuesProps) {
  const wording = useWording();
  const figures = Object.entries(receipt.figures);
  if (figures.length === 0) return null;
  return (
    <dl className="receipt-figures">
      {figures.map(([name, { label, value, unit }]) => (
        <div key={name} {...(name === cited && POINTED_OUT)}>
          <dt>{wording.text(receipt, label)}</dt>
          <dd>
            {wording.cell(receipt, value)} {unit && <small>{wording.text(receipt, unit)}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Rows({ receipt, cited }: ValuesProps) {
  const words = useWords();
  const wording = useWording();
  if (!receipt.table?.rows.length) return null;
  const { columns, rows, complete, caption } = receipt.table;
  const note = caption
    ? wording.text(receipt, caption)
    : !complete && words.receipts.moreRows(rows.length);
  const classes = columns.map((_, position) =>
    rows.some((row) => typeof row[position] === "number") ? "number" : undefined,
  );
  return (
    <div>
      <Scroller className="data-table" label={words.transcript.table}>
        <table>
          <thead>
            <tr>
              {columns.map(({ name, label, unit }, position) => (
                <th
                  key={name}
                  className={classes[position]}
                  data-wordy={label.length > SHORT_HEADING_CHARS}
                >
                  {wording.text(receipt, label)} {unit && `(${wording.text(receipt, unit)})`}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                {row.map((value, position) => (
                  <td
                    key={position}
                    className={classes[position]}
                    {...(`${columns[position]?.name}.${index + 1}` === cited && POINTED_OUT)}
                  >
                    <span className={position > 0 ? "value" : undefined}>
                      {value === null ? "–" : wording.cell(receipt, value)}
                    </span>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {note && <p className="table-note muted">{note}</p>}
    </div>
  );
}

function Attribution({ receipt }: { receipt: StoredReceipt }) {
  const rows = useWording().attribution(receipt);
  if (rows.length === 0) return null;
  return (
    <dl className="receipt-attribution">
      {rows.map(({ term, texts }) => (
        <Fragment key={term}>
          <dt>{term}</dt>
          {texts.map((text, index) => (
            <dd key={index}>{text}</dd>
          ))}
        </Fragment>
      ))}
    </dl>
  );
}

export function Warnings({ items }: { items: ReactNode[] }) {
  const words = useWords().receipts;
  if (items.length === 0) return null;
  return (
    <ul className="receipt-warnings" aria-label={words.warnings}>
      {items.map((item, index) => (
        <li key={index}>
          <TriangleAlert size={13} />
          <span>{item}</span>
        </li>
      ))}
    </ul>
  );
}

function Link({ address }: { address: string }) {
  const words = useWords();
  const { navigation } = useServices();
  const inner = panelLinkIn(address);
  const outer = outsideLinkIn(address);
  if (inner) {
    return (
      <InnerLink
        className="button quiet"
        href={panelAddress(inner)}
        follow={() => navigation.open(inner)}
      >
        {words.panel.open(inner.panel)} <ArrowUpRight size={14} />
      </InnerLink>
    );
  }
  if (!outer) return null;
  return (
    <a className="button quiet" href={outer} target="_blank" rel="noopener noreferrer">
      {words.receipts.open(new URL(outer).host)} <ArrowUpRight size={14} />
    </a>
  );
}
