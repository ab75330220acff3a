// biome-ignore-all lint/suspicious/noArrayIndexKey: a file's rows and cells never move

import { useState } from "react";
import type { TablePreview, TextPreview } from "../api/generated";
import { useFormats, useWords } from "../language";
import { Dialog } from "../ui/Dialog";
import { Scroller } from "../ui/Scroller";
import { Table } from "./Markdown";
import { useTranscriptWords } from "./words";

/** A longer table may scroll, so its size is given. */
const ROWS_IN_SIGHT = 5;

export function ImageView({ name, address }: { name: string; address: string }) {
  const words = useWords().attachments;
  const [enlarged, setEnlarged] = useState(false);
  const [broken, setBroken] = useState(false);
  if (broken) return <footer className="muted">{words.brokenImage}</footer>;
  return (
    <>
      <button
        type="button"
        className="picture"
        title={words.enlarge}
        onClick={() => setEnlarged(true)}
      >
        <img src={address} alt={name} onError={() => setBroken(true)} />
      </button>
      {enlarged && (
        <Dialog title={name} className="enlarged" onClose={() => setEnlarged(false)}>
          <img src={address} alt={name} />
        </Dialog>
      )}
    </>
  );
}

export function TableView({ table, note }: { table: TablePreview; note: string }) {
  const words = useTranscriptWords();
  const { count } = useFormats();
  const { title, headings, rows, total_rows, total_columns, shortened_cells } = table;
  if (headings.length === 0) return <footer className="muted">{words.empty}</footer>;
  const hasAllRows = rows.length === total_rows;
  const cuts = [
    !hasAllRows && words.someRows(count(rows.length), count(total_rows)),
    headings.length < total_columns &&
      words.someColumns(count(headings.length), count(total_columns)),
    shortened_cells > 0 && words.longCells,
  ].filter(Boolean);
  const size = hasAllRows && total_rows > ROWS_IN_SIGHT && words.rows(count(total_rows));
  return (
    <>
      {title.length > 0 && <p className="table-title">{title.join("\n")}</p>}
      <Table>
        <thead>
          <tr>
            {headings.map((heading, column) => (
              <th key={column}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {row.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
      <Notes notes={[size, ...cuts, cuts.length > 0 && words.downloadHasAll, note]} />
    </>
  );
}

interface TextProps {
  name: string;
  preview: TextPreview;
  note: string;
}

export function TextView({ name, preview, note }: TextProps) {
  const words = useTranscriptWords();
  const { text, is_cut, bad_line } = preview;
  const cut = is_cut ? [words.cut, words.downloadHasAll] : [];
  return (
    <>
      <Scroller className="output" label={name}>
        <pre>{text}</pre>
      </Scroller>
      <Notes notes={[bad_line !== null && words.notATable(bad_line), ...cut, note]} />
    </>
  );
}

function Notes({ notes }: { notes: (string | false)[] }) {
  const text = notes.filter(Boolean).join(" ");
  return text && <footer className="muted">{text}</footer>;
}
