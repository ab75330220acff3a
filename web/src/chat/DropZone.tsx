import { Upload } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useConversation } from "../app/context";
import type { Uploads } from "../conversation/uploads";
import { useWords } from "../language";

/** Takes files dropped anywhere on the page, since the browser would otherwise open them. */
export function DropZone({ children }: { children: ReactNode }) {
  const words = useWords().uploads;
  const { uploads } = useConversation();
  // A child's dragenter fires before its parent's dragleave, so the two are counted.
  const [depth, setDepth] = useState(0);

  useEffect(() => {
    const listening = new AbortController();
    const on = (
      type: `drag${"enter" | "leave" | "over"}` | "drop",
      act?: (files: DataTransfer) => void,
    ) => {
      const handle = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        act?.(event.dataTransfer);
      };
      addEventListener(type, handle, { signal: listening.signal });
    };
    on("dragenter", () => setDepth((before) => before + 1));
    on("dragleave", () => setDepth((before) => Math.max(0, before - 1)));
    on("dragover");
    on("drop", (dropped) => {
      setDepth(0);
      uploadAll(dropped, uploads);
    });
    return () => listening.abort();
  }, [uploads]);

  return (
    <div className="chat">
      {children}
      {depth > 0 && (
        <div className="drop-hint centred">
          <Upload size={28} />
          <h2>{words.drop}</h2>
          <p className="muted">{words.limit}</p>
        </div>
      )}
    </div>
  );
}

function uploadAll(dropped: DataTransfer, uploads: Uploads): void {
  for (const item of dropped.items) {
    const file = item.getAsFile();
    if (file && item.webkitGetAsEntry()?.isDirectory) uploads.refuseFolder(file.name);
    else if (file) uploads.add(file);
  }
}
