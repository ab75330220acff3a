import { Bell as BellIcon, BellOff } from "lucide-react";
import type { ComponentProps } from "react";
import { Count } from "../../../ui/Count";
import type { Language } from "../../contract";
import { useWords } from "../words";
import * as format from "../words/formats";
import type { Alerts } from "./useAlerts";
import { ALERT_WORDS } from "./words";

type Props = { alerts: Alerts; language: Language } & ComponentProps<"button">;

/** Opens the alerts, and counts what is unread. It is struck out while silence would mislead. */
export function Bell({ alerts: { list, problem, unread }, language, ...rest }: Props) {
  const words = useWords();
  const said = ALERT_WORDS[language];
  const label = unread ? said.bell(format.number(words, unread)) : words.sheets.alerts;
  const deaf = problem ? !!list?.items.length : list?.items.some(({ active }) => !active);
  const Icon = deaf ? BellOff : BellIcon;
  return (
    <>
      <button
        type="button"
        className="icon-button map-bell"
        aria-label={label}
        aria-description={deaf ? said.deaf : undefined}
        {...rest}
      >
        <Icon size={17} />
        <Count value={unread} />
      </button>
      <span className="visually-hidden" aria-live="polite">
        {unread > 0 && label}
      </span>
    </>
  );
}
