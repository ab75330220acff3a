import type { Status } from "../api/generated";

export type Phase =
  | "starting"
  | "waking"
  | "ready"
  | "unsaved"
  | "asleep"
  | "closed"
  | "filesExpired"
  | "notRestored"
  | "failed";

/** Says what a status means to the user. To the broker, a sleeping sandbox is a closed one. */
export function phaseOf({ sandbox, reason, files_kept_until, unsaved }: Status): Phase {
  if (sandbox === "ready") return unsaved?.until ? "unsaved" : "ready";
  if (sandbox === "starting") return files_kept_until ? "waking" : "starting";
  if (reason === "files_expired") return "filesExpired";
  if (sandbox === "failed") return reason === "restore_failed" ? "notRestored" : "failed";
  return files_kept_until || reason === "idle" || reason === "expired" ? "asleep" : "closed";
}

/** Whether the conversation has a sandbox or saved files, which closing it would destroy. */
export function hasWorkspace(status: Status | null): boolean {
  if (!status) return false;
  return status.sandbox === "starting" || status.sandbox === "ready" || !!status.files_kept_until;
}
