/** Untrusted Markdown. HTML in it is shown as text, and it can make the browser fetch nothing. */

import "./markdown.css";
import { ImageOff } from "lucide-react";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components, type Options } from "react-markdown";
import remarkGfm from "remark-gfm";
import type { CheckedFigure } from "../api/generated";
import { outsideLinkIn, panelAddress, panelLinkIn } from "../app/addresses";
import { useServices } from "../app/context";
import { useDescriptions } from "../figures/descriptions";
import { withoutRepeats } from "../figures/labels";
import { Figures, Mark } from "../figures/Mark";
import { Markers } from "../figures/places";
import { useWords } from "../language";
import { Boundary } from "../ui/Boundary";
import { InnerLink } from "../ui/InnerLink";
import { Scroller } from "../ui/Scroller";
import { blocksSoFar } from "./blocks";
import { FOOTNOTES } from "./footnotes";
import { OutsideLink } from "./OutsideLink";

const MOST_PARSED_CHARS = 100_000;
// Analysts write "~5 kn", and two of those must not strike out the words between them.
const PLUGINS = [[remarkGfm, { singleTilde: false }]] satisfies Options["remarkPlugins"];
const COMPONENTS: Components = { a: Link, img: Image, table: Table, h1: "h2", data: Mark };
const UNFINISHED_CITATION = /\[([^[\]]*)\]\(receipt:[^()\s]*$/;

interface Props {
  text: string;
  growing: boolean;
  /** Those of its check. A citation alone is shown as plain text. */
  figures?: CheckedFigure[];
}

export function Markdown({ text, growing, figures }: Props) {
  const plain = <p className="plain">{text}</p>;
  // At the end it is parsed whole, since a reference or a footnote can span blocks.
  const blocks = growing ? blocksSoFar(text.replace(UNFINISHED_CITATION, "$1")) : [text];
  const checked = growing || !figures?.length ? undefined : figures;
  const { labelParts } = useDescriptions();
  const labels = JSON.stringify(
    checked?.map((figure) => (figure.verdict === "verified" ? labelParts(figure) : null)) ?? [],
  );
  return (
    <div className="markdown">
      <Boundary fallback={() => plain}>
        {text.length > MOST_PARSED_CHARS
          ? plain
          : blocks.map((block, position) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only appended
              <Block key={position} text={block} figures={checked} labels={labels} />
            ))}
      </Boundary>
    </div>
  );
}

interface BlockProps extends Omit<Props, "growing"> {
  /** Those of the verified figures, as JSON, so that equal labels do not cause a new parse. */
  labels: string;
}

const Block = memo(function Block({ text, figures, labels }: BlockProps) {
  const markers = figures && new Markers();
  return (
    <Figures value={figures ?? []}>
      <ReactMarkdown
        remarkPlugins={PLUGINS}
        remarkRehypeOptions={FOOTNOTES}
        rehypePlugins={markers && [markers.plugin, withoutRepeats(JSON.parse(labels))]}
        components={COMPONENTS}
      >
        {markers ? markers.insert(text, figures) : text}
      </ReactMarkdown>
    </Figures>
  );
});

function Link({ href = "", children }: { href?: string; children?: ReactNode }) {
  const { navigation } = useServices();
  const inner = panelLinkIn(href);
  if (inner) {
    return (
      <InnerLink href={panelAddress(inner)} follow={() => navigation.open(inner)}>
        {children}
      </InnerLink>
    );
  }
  const outer = outsideLinkIn(href);
  return outer ? <OutsideLink address={outer}>{children}</OutsideLink> : children;
}

function Image({ alt }: { alt?: string }) {
  const { noImage } = useWords().transcript;
  return (
    <span className="no-image muted">
      <ImageOff size={14} /> {alt ? `${noImage}: ${alt}` : noImage}
    </span>
  );
}

export function Table({ children }: { children?: ReactNode }) {
  return (
    <Scroller className="data-table" label={useWords().transcript.table}>
      <table>{children}</table>
    </Scroller>
  );
}
