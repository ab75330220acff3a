import "./composer.css";
import { ArrowUp, Paperclip, Square } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { useStore } from "zustand";
import { useActiveRun, useAgent, useConversation, useMustWait, useServices } from "../app/context";
import { useWords } from "../language";
import { IconButton } from "../ui/IconButton";
import { Phrase } from "../ui/Phrase";

export const COMPOSER_ID = "composer";

/** Focuses the message box, except on a touch screen, where that would raise the keyboard. */
export function focusComposer(): void {
  if (!matchMedia("(pointer: coarse)").matches) document.getElementById(COMPOSER_ID)?.focus();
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
  const command = agent?.direct_commands && draft.startsWith("!");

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
    event.preventDefault();
    send();
  };

  return (
    <>
      <div className="composer">
        <UploadButton />
        <div className={`composer-text ${command ? "command" : ""}`} data-text={draft}>
          <textarea
            id={COMPOSER_ID}
            rows={1}
            aria-label={words.label}
            aria-describedby="composer-hint"
            placeholder={onlyCommands ? words.commandPlaceholder : words.placeholder}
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
      <p id="composer-hint" className="composer-hint muted">
        <Phrase text={agent?.direct_commands ? words.hintWithCommands : words.hint} />
      </p>
    </>
  );
}

function UploadButton() {
  const { uploads } = useConversation();
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton
        icon={Paperclip}
        label={useWords().uploads.button}
        disabled={useAgent() === null}
        onClick={() => picker.current?.click()}
      />
      <input
        ref={picker}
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
