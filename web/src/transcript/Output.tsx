import { ArrowUpRight } from "lucide-react";
import { useMemo, useState } from "react";
import { type PanelLink, panelAddress, panelLinkIn } from "../app/addresses";
import { useServices } from "../app/context";
import { useWords } from "../language";
import { CopyButton } from "../ui/CopyButton";
import { InnerLink } from "../ui/InnerLink";
import { Scroller } from "../ui/Scroller";
import { fieldsOf, indented, piecesOf, textIn } from "./json";

const MOST_LINKS = 6;
const SHORT_LINES = 8;
const SHORT_CHARS = 500;

/**
 * What a command printed, and a button for each `link` to a panel in its JSON. JSON that the agent
 * asked for starts folded, since its answer and the receipts say the same in the user's language.
 */
export function Output({ output, byAgent }: { output: string; byAgent: boolean }) {
  const words = useWords().calls;
  const { text, long, links, isJson } = useMemo(() => read(output), [output]);
  const [unfolded, setUnfolded] = useState(false);
  const folds = byAgent && isJson;
  const classes = ["output", text !== output.trimEnd() && "json", (unfolded || !long) && "whole"];
  return (
    <>
      <div className="copyable" hidden={folds && !unfolded}>
        <Scroller className={classes.filter(Boolean).join(" ")} label={words.output}>
          <pre>{text}</pre>
        </Scroller>
        <CopyButton text={output} label={words.copyOutput} />
      </div>
      {(long || folds || links.length > 0) && (
        <footer>
          <Links links={links} />
          {(long || folds) && (
            <button type="button" className="button quiet" onClick={() => setUnfolded(!unfolded)}>
              {unfolded ? words.fold : folds ? words.showOutput : words.unfold}
            </button>
          )}
        </footer>
      )}
    </>
  );
}

function read(output: string) {
  const pieces = piecesOf(output);
  const text = pieces.map(indented).join("\n");
  const addresses = new Set(pieces.map((piece) => textIn(fieldsOf(piece), "link")));
  const links = [...addresses].flatMap((address) => (address && panelLinkIn(address)) || []);
  const long = text.length > SHORT_CHARS || text.split("\n").length > SHORT_LINES;
  const isJson = pieces.every((piece) => Object.keys(fieldsOf(piece)).length > 0);
  return { text, long, isJson, links: links.slice(0, MOST_LINKS) };
}

function Links({ links }: { links: PanelLink[] }) {
  const words = useWords().panel;
  const { navigation } = useServices();
  return links.map((link, index) => (
    <InnerLink
      key={link.fragment}
      className="button"
      href={panelAddress(link)}
      follow={() => navigation.open(link)}
    >
      {words.open(link.panel)} {links.length > 1 && `(${index + 1})`}
      <ArrowUpRight size={14} />
    </InnerLink>
  ));
}
