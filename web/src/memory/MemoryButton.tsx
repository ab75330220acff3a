import { Brain } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { useServices } from "../app/context";
import { useWords } from "../language";
import { MemoryDialog } from "./MemoryDialog";

export function MemoryButton() {
  const words = useWords().memory;
  const { facts, enabled } = useStore(useServices().memory.store);
  const [open, setOpen] = useState(false);
  const pending = facts?.filter(({ status }) => status === "pending").length ?? 0;
  return (
    <>
      <button type="button" className="button memory-button" onClick={() => setOpen(true)}>
        <Brain size={16} /> {enabled ? words.title : words.titleWhileOff}{" "}
        {pending > 0 && <span className="pending-mark">{words.pendingCount(pending)}</span>}
      </button>
      {open && <MemoryDialog onClose={() => setOpen(false)} />}
    </>
  );
}
