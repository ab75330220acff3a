"""Puts a run's parts in the order in which a report shows them: the answer, then the working."""

from dataclasses import dataclass

from mothership import cards
from mothership.numerals import Numerals
from mothership.transcript import AgentMessage, AttachedFile, FoldedRun, Part, ReceiptCard, ToolCall


@dataclass(frozen=True)
class Arranged:
    answer: list[AgentMessage]
    """The last messages that have no tool call between them."""
    files: list[AttachedFile]
    shared_warnings: dict[str, list[str]]
    """Each warning that several cards have, with their ids."""
    cards: list[cards.Card]
    working: list[Part]
    """The tool calls, and the messages between them."""


def arrange(run: FoldedRun, language: str, numerals: Numerals) -> Arranged:
    steps: list[Part] = [each for each in run.parts if isinstance(each, AgentMessage | ToolCall)]
    end = len(steps)
    while end and isinstance(steps[end - 1], ToolCall):
        end -= 1
    start = end
    while start and isinstance(steps[start - 1], AgentMessage):
        start -= 1
    receipts = [each.receipt for each in run.parts if isinstance(each, ReceiptCard)]
    all_cards = [cards.card(receipt, language, numerals) for receipt in receipts]
    return Arranged(
        answer=[each for each in steps[start:end] if isinstance(each, AgentMessage)],
        files=[each for each in run.parts if isinstance(each, AttachedFile)],
        shared_warnings=_shared_warnings(all_cards),
        cards=all_cards,
        working=steps[:start] + steps[end:],
    )


def _shared_warnings(all_cards: list[cards.Card]) -> dict[str, list[str]]:
    """An upstream puts its gravest warning first, so every first comes before any second."""
    ranked = [
        (rank, warning, card.id)
        for card in all_cards
        for rank, warning in enumerate(dict.fromkeys(card.warnings))
    ]
    holders: dict[str, list[str]] = {}
    for _, warning, id in sorted(ranked, key=lambda each: each[0]):
        holders.setdefault(warning, []).append(id)
    return {warning: ids for warning, ids in holders.items() if len(ids) > 1}
