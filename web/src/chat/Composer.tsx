import "./composer.css";
import { ArrowUp, Paperclip, Square } from "lucide-react";
import { type KeyboardEvent, useEffect } from "react";
import { useStore } from "zustand";
import { useActiveRun, useAgent, useConversation, useMustWait, useServices } from "../app/context";
import { useWords } from "../language";
import { IconButton } from "../ui/IconButton";
import { useMedia } from "../ui/media";
import { Phrase } from "../ui/Phrase";

const COMPOSER_ID = "composer";
const PICKER_ID = "file-picker";
const TOUCH = "(pointer: coarse)";

/** Focuses the message box. On a touch screen that would raise the keyboard, so its frame is used. */
export function focusComposer(): void {
  const box = document.getElementById(COMPOSER_ID);
  (matchMedia(TOUCH).matches ? box?.closest<HTMLElement>(".composer") : box)?.focus();
}

/** Opens the browser's file chooser. What the user picks is uploaded. */
export function chooseFiles(): void {
  document.getElementById(PICKER_ID)?.click();
}

export function Composer() {
  const words = useWords().composer;
  const conversation = useConversation();
  const agent = useAgent();
  const { draft, stopping } = useStore(conversation.outbox.store);
  const mustWait = useMustWait();
  const run = useActiveRun();
  const onlyCommands = !useServices().config.model_set && agent?.direct_commands;
  const sendable = agent !== null && !mustWait && draft.trim() !== "";
  const command = agent?.direct_commands && draft.trimStart().startsWith("!");
  // A phone's keyboard has no Shift+Enter, so there Enter adds a line and the button sends.
  const touch = useMedia(TOUCH);
  const heldByUpload = mustWait && !run;

  useEffect(focusComposer, []);

  const send = () => {
    if (!sendable) return;
    conversation.outbox.write("");
    conversation.send(draft.trim());
  };
  const press = () => {
    if (run) conversation.stop();
    else send();
    focusComposer();
  };
  const sendOnEnter = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    if (touch && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    // A key that is held down may have been meant for the button that gave the focus back.
    if (!event.repeat) send();
  };

  return (
    <>
      <div className="composer" tabIndex={-1}>
        <UploadButton />
        <div className={`composer-text ${command ? "command" : ""}`} data-text={draft}>
          <textarea
            id={COMPOSER_ID}
            rows={1}
            aria-label={words.label}
            aria-describedby="composer-hint"
            placeholder={onlyCommands ? words.commandPlaceholder : words.placeholder}
            enterKeyHint={touch ? "enter" : "send"}
            spellCheck={!command}
            value={draft}
            onChange={(event) => conversation.outbox.write(event.target.value)}
            onKeyDown={sendOnEnter}
          />
        </div>
        <IconButton
          className="button primary composer-send"
          icon={run ? Square : ArrowUp}
          label={run ? words.stop : words.send}
          busy={run !== null && run === stopping}
          disabled={!run && !sendable}
          onClick={press}
        />
      </div>
      <p id="composer-hint" className="composer-hint muted" data-important={heldByUpload}>
        {heldByUpload ? (
          words.afterUpload
        ) : (
          <>
            {!touch && words.keys} {agent?.direct_commands && <Phrase text={words.commands} />}
          </>
        )}
      </p>
    </>
  );
}

function UploadButton() {
  const { uploads } = useConversation();
  return (
    <>
      <IconButton
        icon={Paperclip}
        label={useWords().uploads.button}
        disabled={useAgent() === null}
        onClick={chooseFiles}
      />
      <input
        id={PICKER_ID}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          for (const file of target.files ?? []) uploads.add(file);
          target.value = "";
        }}
      />
    </>
  );
}
