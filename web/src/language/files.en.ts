export const sandbox = {
  starting: "Sandbox starting",
  waking: "Waking up",
  ready: "Sandbox ready",
  unsaved: "Files not saved",
  asleep: "Asleep",
  closed: "Sandbox closed",
  filesExpired: "Asleep",
  notRestored: "Files not restored",
  failed: "Sandbox failed",
  unknown: "Not connected",
  carryOn: "Your next message carries on with them.",
  wasClosed: "The sandbox was closed. Its files are gone. Your next message starts a new one.",
  wereExpired:
    "The saved files were deleted, since they had not been used for a long time. Answers and attachments stay.",
  restoreAgain:
    "Your next message or upload tries again. If it keeps failing, download them, then close the sandbox to start without them.",
  startsWithFiles: "Your next message starts a new one, with your files as they were last saved.",
  startsAnew: "Your next message starts a new one.",
  close: "Close sandbox",
  closeTitle: "Close the sandbox and delete its files?",
  closeWarning:
    "All its files will be deleted, including your uploads and the saved copies, and any work in progress will stop. This cannot be undone. The conversation and its attachments stay.",
  closeNotNeeded: "To keep the files, just leave the conversation. It goes to sleep by itself.",
};

export const files = {
  button: "Files",
  open: "Open Files",
  title: "Workspace files",
  keptUntil: (date: string) => `Your files are kept until ${date}.`,
  howKept:
    "Files are saved after each answer and upload, and using the conversation keeps them longer. Closing the sandbox deletes them.",
  empty: "The workspace has no files.",
  newestOf: (shown: number, all: number) => `These are the newest ${shown} of ${all} files.`,
  notSaved: "Not saved",
  delete: "Delete",
  deleteNamed: (path: string) => `Delete ${path}`,
  deleteTitle: "Delete this file?",
  deleteWarning: (path: string) =>
    `“${path}” and its saved copy will be deleted. This cannot be undone.`,
};

export const unsaved = {
  title: (count: number): string =>
    count === 1 ? "1 file is not saved." : `${count} files are not saved.`,
  lostTitle: (count: number): string =>
    count === 1 ? "1 file was not saved." : `${count} files were not saved.`,
  changesTitle: "The latest changes to your files are not saved.",
  lostChangesTitle: "The latest changes to your files, if any, were not saved.",
  others: (count: number) => `and ${count} more`,
  deadline: (moment: string, minutes: number) =>
    `What is not saved will be lost in ${minutes < 2 ? "a moment" : `${minutes} minutes`} (${moment}).`,
  download: "Download what you need.",
  inHome: "Files does not list those under ~/, so ask the agent to move or delete them.",
  lost: "What was not saved was lost when the sandbox ended. What had been saved before is not affected.",
  causes: {
    conversation_full: {
      cause: "This conversation has more than it can keep.",
      remedy: "Delete files to make room.",
    },
    user_full: {
      cause: "Your conversations together have more than you can keep.",
      remedy: "To make room, delete files, or close the sandboxes of other conversations.",
    },
    too_many_files: {
      cause: "This conversation has too many files.",
      remedy: "Delete some, or ask the agent to zip them.",
    },
    path_too_long: {
      cause: "A file’s path is too long.",
      remedy: "Ask the agent to move or rename it.",
    },
    unreadable: {
      cause: "A file could not be read.",
      remedy: "Ask the agent to make it readable.",
    },
    changing: {
      cause: "A program keeps writing while the files are saved.",
      remedy: "Ask the agent to stop it.",
    },
    save_failed: {
      cause: "Saving failed.",
      remedy: "It is tried again automatically.",
    },
    cannot_save: {
      cause: "This sandbox cannot save files.",
      remedy: "If the next one cannot either, tell your administrator.",
    },
  },
};

export const uploads = {
  title: "Uploads",
  button: "Upload files",
  drop: "Drop to upload to the workspace",
  limit: "Up to 100 MiB each.",
  sending: "Uploading…",
  asking: "Not uploaded yet: the workspace has a file of this name.",
  replaceTitle: "Replace this file?",
  replaceNote: (name: string) =>
    `The workspace already has “${name}”. If you replace it, its present contents are lost.`,
  replace: "Replace",
  sent: "In the workspace. Name it in your message.",
  cancel: (name: string) => `Cancel the upload of ${name}`,
  retry: (name: string) => `Upload ${name} again`,
};
