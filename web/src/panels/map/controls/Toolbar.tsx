/** The controls above the map: the buttons that open its sheets, and the conditions in force. */

import {
  CalendarDays,
  Download,
  Info,
  KeyRound,
  Link,
  List,
  RefreshCw,
  SlidersHorizontal,
  Undo2,
} from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { Language } from "../../contract";
import { Bell } from "../alerts/Bell";
import type { Alerts } from "../alerts/useAlerts";
import type { Query } from "../state/schema";
import { useWords, type Words } from "../words";
import * as format from "../words/formats";
import { Button, IconButton } from "./parts";
import { useKeptFocus } from "./useKeptFocus";

export type SheetName = Exclude<keyof Words["sheets"], "details">;

interface Props {
  query: Query | null;
  alerts: Alerts;
  language: Language;
  open: SheetName | null;
  onOpen: (sheet: SheetName | null) => void;
  onUndo: (() => void) | null;
  onRefresh: () => void;
  /** Absent while there is no answered query to link to. */
  onCopyLink?: () => void;
  /** The conditions in force. */
  children?: ReactNode;
}

export function Toolbar(props: Props) {
  const { query, alerts, language, open, onOpen, onUndo, onRefresh, onCopyLink, children } = props;
  const words = useWords();
  const toolbar = useRef<HTMLDivElement>(null);
  useKeptFocus(toolbar);
  const opens = (sheet: SheetName) => ({
    "aria-expanded": open === sheet,
    title: words.sheets[sheet],
    onClick: () => onOpen(open === sheet ? null : sheet),
  });
  return (
    <div className="map-toolbar" ref={toolbar}>
      <Button {...opens("filters")} disabled={!query}>
        <SlidersHorizontal size={15} />
        <span className="map-roomy">{words.sheets.filters}</span>
      </Button>
      <Button {...opens("period")} className="button map-period" disabled={!query}>
        <CalendarDays size={15} />
        {query ? format.period(words, query.time) : words.sheets.period}
      </Button>
      {onUndo && (
        <IconButton
          className="icon-button map-back"
          icon={Undo2}
          label={words.back}
          onClick={onUndo}
        />
      )}
      <div className="map-actions">
        <Bell {...{ alerts, language }} {...opens("alerts")} />
        <IconButton icon={List} label={words.sheets.list} {...opens("list")} />
        <IconButton icon={Info} label={words.sheets.sources} {...opens("sources")} />
        <IconButton icon={RefreshCw} label={words.refresh} onClick={onRefresh} disabled={!query} />
        <IconButton icon={Download} label={words.sheets.save} {...opens("save")} />
        <IconButton
          icon={Link}
          label={words.copyLink}
          onClick={onCopyLink}
          disabled={!onCopyLink}
        />
        <IconButton icon={KeyRound} label={words.sheets.account} {...opens("account")} />
      </div>
      {children}
    </div>
  );
}
