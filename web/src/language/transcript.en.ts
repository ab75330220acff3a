/** What the transcript says about previews, tool calls and links. The report says the same. */
export const en = {
  rows: (count: string) => `${count} rows.`,
  someRows: (shown: string, total: string) => `The first ${shown} of ${total} rows are shown.`,
  someColumns: (shown: string, total: string) =>
    `The first ${shown} of ${total} columns are shown.`,
  longCells: "Long cells are cut.",
  cut: "Only the start is shown.",
  downloadHasAll: "Download the file for all of it.",
  empty: "The file has no rows.",
  notATable: (line: number) =>
    `This is shown as text, because the row on line ${line} has a misplaced quote.`,
  assumedEncoding: (name: string) =>
    `Read as ${name}. If some letters look wrong, save the file as UTF-8.`,
  notText: "This file is not text, so it cannot be shown.",

  unfinishedAnswer: "(This answer was not finished.)",
  failed: "Failed",
  result: "Result",
  arguments: { content: "Content", old_text: "Old text", new_text: "New text" },

  leave: "Open another site?",
  leaveWarning:
    "The agent wrote this link. The site will receive the whole address, which could hold information from this conversation.",
  address: "Address",
  open: (host: string) => `Open ${host}`,
  write: "Write an email",
};
