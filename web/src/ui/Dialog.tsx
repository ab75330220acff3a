import "./dialog.css";
import { X } from "lucide-react";
import { type FormEvent, type ReactNode, useLayoutEffect, useRef } from "react";
import type { Problem } from "../api/problems";
import { useWords } from "../language";
import { IconButton } from "./IconButton";
import { ProblemNotice } from "./ProblemNotice";
import { useAction } from "./tasks";

interface Closable {
  onClose: () => void;
  className?: string;
  children?: ReactNode;
}

/** A modal, open while it is mounted. The browser traps the focus, and returns it on closing. */
export function Modal({ label, onClose, className, children }: Closable & { label: string }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-first-focus]")?.focus();
    return () => dialog?.close();
  }, []);

  // React passes on the events of a dialog within this one, and the backdrop counts as this one.
  const closeIfOwn = ({ target }: { target: EventTarget }) => target === ref.current && onClose();
  return (
    <dialog
      ref={ref}
      className={className}
      aria-label={label}
      onClose={closeIfOwn}
      // Unlike a pointer event, this has a click count, so a double click's second half is dropped.
      onMouseDown={closeIfOwn}
    >
      {children}
    </dialog>
  );
}

export function Dialog({ title, onClose, className = "", children }: Closable & { title: string }) {
  return (
    <Modal label={title} className={`dialog ${className}`} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label={useWords().close} onClick={onClose} />
      </header>
      <div className="dialog-body" tabIndex={-1}>
        {children}
      </div>
    </Modal>
  );
}

export function ProblemDialog(props: { title: string; problem: Problem; onClose: () => void }) {
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <ProblemNotice problem={props.problem} />
    </Dialog>
  );
}

interface ConfirmProps extends Closable {
  title: string;
  verb: string;
  destructive?: boolean;
  action: () => Promise<unknown>;
}

/** A dialog that stays open until its action succeeds, and shows the error if it fails. */
export function Confirm({ title, verb, destructive, action, onClose, children }: ConfirmProps) {
  const { run, busy, problem } = useAction(() => action().then(onClose));
  const submit = (event: FormEvent) => {
    event.preventDefault();
    void run();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form onSubmit={submit}>
        {children}
        {problem && <ProblemNotice problem={problem} />}
        <div className="actions">
          <button type="button" className="button" data-first-focus onClick={onClose}>
            {useWords().cancel}
          </button>
          <button
            type="submit"
            className={`button ${destructive ? "danger" : "primary"}`}
            aria-disabled={busy}
          >
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
