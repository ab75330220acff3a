import { flushSync } from "react-dom";
import { focusComposer } from "../chat/Composer";
import { useWords } from "../language";
import { useAgent, useServices } from "./context";

/** A button that only the keyboard meets, and that moves the focus past a long part of the page. */
export function SkipLink({ to }: { to: "box" | "header" | "panel" }) {
  const words = useWords();
  const { navigation } = useServices();
  const panel = useAgent()?.panel;
  if (to === "panel" && !panel) return null;

  function skip() {
    if (to !== "header") flushSync(() => navigation.show(to === "box" ? "chat" : "panel"));
    if (to === "box") return focusComposer();
    const part = to === "header" ? ".chat-header" : "#side-panel";
    document.querySelector<HTMLElement>(`${part} button`)?.focus();
  }
  return (
    <button type="button" className="button primary skip" onClick={skip}>
      {to === "panel" ? words.skip.panel(words.panel.name(panel ?? "")) : words.skip[to]}
    </button>
  );
}
