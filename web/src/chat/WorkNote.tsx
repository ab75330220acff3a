/** Tells the user about work that is unfinished in a conversation which is not on the screen. */

import { useStore } from "zustand";
import { conversationAddress } from "../app/addresses";
import { useServices } from "../app/context";
import type { WorkElsewhere } from "../conversation/allWork";
import { useWords } from "../language";

const QUOTED_CHARS = 60;

function hasFailed({ unfinished }: WorkElsewhere): boolean {
  return unfinished === "notSent" || unfinished === "notUploaded";
}

/** A line for the conversation's row in the list. */
export function WorkNote({ id }: { id: string }) {
  const words = useWords().work;
  const found = useStore(useServices().allWork.store).find((each) => each.id === id);
  if (!found) return null;
  return (
    <small className={hasFailed(found) ? "files-note" : "muted"}>{words[found.unfinished]}</small>
  );
}

/** Notices for what the list cannot show, or must not be missed while the list is hidden. */
export function WorkNotices() {
  const all = useStore(useServices().allWork.store);
  return all
    .filter(({ id, unfinished }) => id === null || unfinished === "notSent")
    .map((each) => <WorkNotice key={each.work.tabState.name} elsewhere={each} />);
}

function WorkNotice({ elsewhere }: { elsewhere: WorkElsewhere }) {
  const words = useWords().work;
  const { allWork, navigation } = useServices();
  const { work, id, unfinished } = elsewhere;
  const { unacknowledged, draft } = work.outbox.store.getState();
  const about = unacknowledged?.text ?? (draft || (work.uploads.store.getState()[0]?.name ?? ""));
  const letters = [...about];
  const quoted = letters.slice(0, QUOTED_CHARS).join("") + (letters[QUOTED_CHARS] ? "…" : "");
  const open = () => {
    if (!id) allWork.recall(work);
    navigation.go(id ? conversationAddress(id) : "/");
  };
  return (
    <p className={`notice ${hasFailed(elsewhere) ? "warning" : ""}`}>
      <strong>{words[unfinished]}</strong> {words.elsewhere(quoted)}{" "}
      <button type="button" className="text-button" onClick={open}>
        {words.open}
      </button>
    </p>
  );
}
