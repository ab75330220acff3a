export const sidebar = {
  title: "Conversations",
  new: "New conversation",
  untitled: "Untitled conversation",
  empty: "Your conversations will appear here.",
  more: "Show older",
  rename: "Rename",
  renameTitle: "Rename conversation",
  titleField: "Title",
  save: "Save",
  delete: "Delete",
  deleteTitle: "Delete this conversation?",
  deleteWarning: (title: string) =>
    `“${title}” will be deleted with its attachments, workspace files and pending facts. Remembered facts stay. This cannot be undone.`,
  noSuchPage: "There is no page at this address",
  checkAddress: "The link may be mistyped or cut short.",
  toStart: "Go to the start",
  signOut: "Sign out",
  search: "Search conversations",
  clearSearch: "Clear the search",
  found: (count: string, more: boolean) => `${more ? "More than " : ""}${count} found`,
  nothingFound: "No conversation has all those words in its title and questions.",
  keys: "The up and down arrows move between conversations. The right arrow leads to Rename and Delete.",
};

export const welcome = {
  title: (agent: string) => `Ask ${agent}`,
  agent: "Agent",
  examples: "Examples",
  noModel: "No model is set, so questions cannot be answered yet.",
  setModelHere: "Set `MOTHERSHIP_MODEL_KEY` and start Mothership again.",
  setModelInChart: "An administrator can set one in the Helm chart’s `model` values.",
  commandsWork: "Commands work without one.",
  sandbox:
    "Each conversation gets a private sandbox. Its files are saved, so you can leave and come back to them.",
};
