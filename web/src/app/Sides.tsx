import type { KeyboardEvent, ReactNode } from "react";
import { useStore } from "zustand";
import { usePreferences } from "../browser/preferences";
import { useWords } from "../language";
import { Count } from "../ui/Count";
import { useMedia } from "../ui/media";
import { useServices } from "./context";
import { Divider } from "./Divider";
import { NARROW, type Side } from "./navigation";

interface Props {
  chat: ReactNode;
  panel: ReactNode;
  panelName: string;
  /** How many unread things the panel has. */
  unread: number;
}

/** The chat and the panel: side by side, or as tabs. Neither is remounted when that changes. */
export function Sides({ chat, panel, panelName, unread }: Props) {
  const { navigation } = useServices();
  const names = { chat: useWords().chat.title, panel: panelName };
  const front = useStore(navigation.store, ({ side }) => side);
  const split = usePreferences((preferences) => preferences.split);
  const narrow = useMedia(NARROW);
  const layout = panel ? (narrow ? "tabbed" : "split") : "alone";
  const columns = `minmax(340px, ${split}fr) 1px minmax(340px, ${100 - split}fr)`;

  const section = (side: Side, content: ReactNode) => (
    <section
      id={`side-${side}`}
      className="side"
      role={layout === "tabbed" ? "tabpanel" : undefined}
      aria-label={names[side]}
      inert={layout === "tabbed" && side !== front}
    >
      {content}
    </section>
  );

  return (
    <>
      {layout === "tabbed" && <Tabs {...{ names, front, unread }} />}
      <div
        className={`sides ${layout}`}
        style={layout === "split" ? { gridTemplateColumns: columns } : undefined}
      >
        {section("chat", chat)}
        {layout === "split" && <Divider split={split} />}
        {panel && section("panel", panel)}
      </div>
    </>
  );
}

function Tabs({
  names,
  front,
  unread,
}: {
  names: Record<Side, string>;
  front: Side;
  unread: number;
}) {
  const words = useWords().panel;
  const { navigation } = useServices();
  const switchByArrow = (event: KeyboardEvent) => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    const other = event.currentTarget.querySelector<HTMLElement>('[aria-selected="false"]');
    other?.focus();
    other?.click();
  };
  return (
    <div className="side-tabs" role="tablist" onKeyDown={switchByArrow}>
      {(["chat", "panel"] as const).map((side) => (
        <button
          key={side}
          type="button"
          role="tab"
          aria-selected={side === front}
          aria-controls={`side-${side}`}
          aria-description={side === "panel" && unread ? words.unread(unread) : undefined}
          tabIndex={side === front ? 0 : -1}
          onClick={() => navigation.show(side)}
        >
          {names[side]}
          {side === "panel" && <Count value={unread} />}
        </button>
      ))}
    </div>
  );
}
