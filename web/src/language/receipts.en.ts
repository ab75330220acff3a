export const receipts = {
  title: "Receipts",
  named: (id: string, title: string) => `Receipt ${id}: ${title}`,
  earlier: (id: string) => `${id}, from earlier`,
  from: (upstream: string) => `Receipt from ${upstream}`,
  count: (count: number) => `${count} receipts`,
  showAll: (count: number) => `Show all ${count} receipts`,
  moreRows: (shown: number) => `The result has more rows than the ${shown} here.`,
  period: "Period",
  since: (moment: string) => `From ${moment}`,
  until: (moment: string) => `Until ${moment}`,
  boundary: "Boundary",
  filters: "Filters",
  cutoff: "Data up to",
  sources: "Sources",
  warning: "Warning",
  warnings: "Warnings",
  back: "Back to the figure",
  gatheredWarnings: "Warnings of these receipts",
  warningsBelow: (count: number) =>
    count === 1
      ? "1 shared warning is listed below."
      : `${count} shared warnings are listed below.`,
  open: (host: string) => `Open at ${host}`,
};

export const figures = {
  verifiedAs: (figure: string, label: string) => `${figure}, verified as ${label}`,
  showReceipt: "Show the receipt",
  found: "not verified",
  foundMeans: "Not verified: it appears in this conversation, but may mean something else there.",
  foundNote:
    "Dotted figures are not verified. They appear in this conversation, but cite no receipt.",
  unsupported: "unsupported",
  doNotRely: (count: number): string =>
    count === 1 ? "Do not rely on this figure" : "Do not rely on these figures",
  /** By `Reason`, in mothership/figures/verdicts.py. */
  reasons: {
    not_found: "It is in no receipt, result or message of yours.",
    only_in_warning: "It appears only inside a warning or a note.",
    unknown_date: "This date or time is in no receipt, result or message of yours.",
    different: (value: string, label: string) => `The receipt says ${value} for “${label}”.`,
    wrong_unit: (value: string, label: string) =>
      `The receipt has another unit. It says ${value} for “${label}”.`,
    no_such_receipt: "It cites a receipt that this conversation does not have.",
    no_such_figure: "It cites a figure that its receipt does not have.",
    unreadable: "It cannot be read as one number.",
  },
  incomplete:
    "The check of this message is incomplete, because it or the conversation is too long. Treat any figure without a mark as unchecked.",
  unchecked: "The figures in this message were not checked.",
  withdrawn: "A message was withdrawn.",
  withdrawnFor: {
    unsupported: "An answer was withdrawn, because it had unsupported figures.",
    cut: "An answer was withdrawn, because it broke off.",
  },
};
