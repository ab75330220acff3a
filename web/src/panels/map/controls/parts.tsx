/** The small pieces that several controls are made of. */

import { ChevronLeft, ChevronRight, ChevronsUpDown, type LucideIcon, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { MARK_EDGE, MARK_SIZE, MARKS, type Mark } from "../canvas/marks";
import { useWords } from "../words";

type IconButtonProps = { icon: LucideIcon; label: string } & ComponentProps<"button">;

/** Disables a button in a way that lets it keep the focus, which `disabled` would drop. */
function focusable({ disabled, ...rest }: ComponentProps<"button">): ComponentProps<"button"> {
  if (!disabled) return rest;
  return { ...rest, "aria-disabled": true, onClick: (event) => event.preventDefault() };
}

export function IconButton({ icon: Icon, label, ...rest }: IconButtonProps) {
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={label}
      title={label}
      {...focusable(rest)}
    >
      <Icon size={17} />
    </button>
  );
}

export function Button(props: ComponentProps<"button">) {
  return <button type="button" className="button" {...focusable(props)} />;
}

export function MarkIcon({ mark }: { mark: Mark }) {
  return (
    <svg className="map-key" width={MARK_SIZE} height={MARK_SIZE} aria-hidden="true">
      <path d={MARKS[mark].path} fill={MARKS[mark].colour} stroke={MARK_EDGE} />
    </svg>
  );
}

export type Fact = [name: string, value: ReactNode];

/** A list of labelled values. A label with no value is left out. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl className="map-facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

interface PagerProps {
  page: number;
  pages: number;
  label: string;
  onPage: (page: number) => void;
}

/** Previous and next buttons. They wrap around, so the focused button is never disabled. */
export function Pager({ page, pages, label, onPage }: PagerProps) {
  const { previous, next } = useWords().details;
  if (pages < 2) return null;
  const turn = (step: number) => () => onPage((page + step + pages) % pages);
  return (
    <div className="map-pager" data-repeatable>
      <IconButton icon={ChevronLeft} label={previous} onClick={turn(-1)} />
      <span aria-live="polite">{label}</span>
      <IconButton icon={ChevronRight} label={next} onClick={turn(1)} />
    </div>
  );
}

interface SheetProps {
  title: string;
  covered?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A card over the map. It takes the focus when it opens, and returns it when it closes. */
export function Sheet({ title, covered, onClose, children }: SheetProps) {
  const words = useWords();
  const sheet = useRef<HTMLElement>(null);
  const [enlarged, setEnlarged] = useState(false);
  useEffect(() => {
    const opener = document.activeElement;
    sheet.current?.focus();
    return () => {
      // If the user has gone on to the chat, the focus stays there.
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  return (
    <section
      ref={sheet}
      className="map-sheet map-card"
      role="dialog"
      aria-label={title}
      data-covered={covered}
      tabIndex={-1}
      onKeyDown={({ key }) => key === "Escape" && onClose()}
    >
      <header>
        <h2>{title}</h2>
        <IconButton
          className="icon-button map-enlarge"
          icon={ChevronsUpDown}
          label={words.enlarge}
          aria-pressed={enlarged}
          onClick={() => setEnlarged(!enlarged)}
        />
        <IconButton icon={X} label={words.close} onClick={onClose} />
      </header>
      <div className="map-stack">{children}</div>
    </section>
  );
}
