"""Decides which receipts a report shows with their pictures, from the events that it copies."""

import json

from mothership.receipts import StoredReceipt

# Every event's JSON starts with its type, so the others need not be parsed.
RUN, RECEIPT, CHECK = (
    '{"type":"RUN_STARTED"',
    '{"type":"CUSTOM","name":"receipt"',
    '{"type":"CUSTOM","name":"check"',
)


class WantedPictures:
    """Collects the receipts that are cited, and the last of each run that cites none.

    A command that the user ran has no answer to cite its result, and an answer may only link to it.
    """

    def __init__(self) -> None:
        self.cited: dict[str, StoredReceipt] = {}
        self._drawn: dict[str, StoredReceipt] = {}
        self._last_of_run: dict[int, StoredReceipt] = {}
        self._citing_runs: set[int] = set()
        self._run = 0

    def add(self, event: str) -> None:
        if event.startswith(RUN):
            self._run += 1
        elif event.startswith(RECEIPT) and '"picture":' in event:
            receipt = StoredReceipt.model_validate(json.loads(event)["value"], extra="ignore")
            if receipt.picture:
                self._drawn[receipt.id] = self._last_of_run[self._run] = receipt
        elif event.startswith(CHECK) and self._drawn:
            for figure in json.loads(event)["value"]["figures"]:
                if "receipt" in figure:
                    self._citing_runs.add(self._run)
                if figure.get("receipt") in self._drawn:
                    self.cited[figure["receipt"]] = self._drawn[figure["receipt"]]

    def in_order(self) -> list[StoredReceipt]:
        """Return the cited ones first, and the newest first, which are the likeliest to be had."""
        others = [
            receipt
            for run, receipt in self._last_of_run.items()
            if run not in self._citing_runs and receipt.id not in self.cited
        ]
        return [*reversed(self.cited.values()), *reversed(others)]
