import { Check, Copy, TriangleAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { useWords } from "../language";
import { IconButton } from "./IconButton";

const SHOWN_MS = 2000;
const ICONS = { copied: Check, notCopied: TriangleAlert };

/** `text` may be a function, which is called only when the user copies. */
export function CopyButton({ text, label }: { text: string | (() => string); label: string }) {
  const words = useWords();
  const [outcome, setOutcome] = useState<keyof typeof ICONS | null>(null);

  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [outcome]);

  const copy = async () => {
    try {
      await navigator.clipboard.writeText(typeof text === "string" ? text : text());
      setOutcome("copied");
    } catch {
      setOutcome("notCopied");
    }
  };

  const icon = outcome ? ICONS[outcome] : Copy;
  return <IconButton icon={icon} label={outcome ? words[outcome] : label} onClick={copy} />;
}
