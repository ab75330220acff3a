import { type KeyboardEvent, type ReactNode, useState } from "react";
import { createPortal } from "react-dom";
import { useWords } from "../language";
import { Dialog } from "../ui/Dialog";
import { Scroller } from "../ui/Scroller";
import { useTranscriptWords } from "./words";

/**
 * A link that the agent wrote to another site. It shows the whole address and asks first, since an
 * address can carry what the conversation holds. With an `href`, a middle click would not ask.
 */
export function OutsideLink({ address, children }: { address: string; children?: ReactNode }) {
  const [asking, setAsking] = useState(false);
  const askOnEnter = (event: KeyboardEvent) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // Or the same press would also answer the question.
    setAsking(true);
  };
  return (
    <>
      {/* biome-ignore lint/a11y/useSemanticElements: see above, and a button's text cannot wrap */}
      <span
        role="link"
        tabIndex={0}
        className="outside"
        title={address}
        aria-haspopup="dialog"
        onClick={() => setAsking(true)}
        onKeyDown={askOnEnter}
      >
        {children}
      </span>
      {asking &&
        createPortal(<Question address={address} close={() => setAsking(false)} />, document.body)}
    </>
  );
}

function Question({ address, close }: { address: string; close: () => void }) {
  const words = useTranscriptWords();
  const { host } = new URL(address);
  return (
    <Dialog title={words.leave} className="leaving" onClose={close}>
      <p>{words.leaveWarning}</p>
      <Scroller className="whole-address" label={words.address}>
        {address}
      </Scroller>
      <div className="actions">
        <button type="button" className="button" data-first-focus onClick={close}>
          {useWords().cancel}
        </button>
        <a
          className="button primary"
          href={address}
          target="_blank"
          rel="noopener noreferrer"
          onClick={close}
        >
          {host ? words.open(host) : words.write}
        </a>
      </div>
    </Dialog>
  );
}
