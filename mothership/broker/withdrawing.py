"""Decides whether a stopped run ends, or its answer is withdrawn and asked for again.

The *answer* is the messages after the run's last tool call. Everything here is pure.
"""

from collections import Counter

from agent_runtime.protocol import Ending
from mothership import figures
from mothership.broker.transitions import Reason, Withdrawal, failure
from mothership.store.records import Stop
from mothership.transcript import AgentMessage

MAX_CORRECTIONS = 1
MAX_CUT_RETRIES = 2

# Once text has arrived, the model has accepted the request, so these failures are likely to pass.
CUT_CODES = frozenset(
    {"model_stream_cut", "model_overloaded", "model_rate_limited", "model_unavailable"}
    | {"model_failed"}
)
WAS_CUT = (
    "This message is from the platform, not from the user. Your last answer broke off before its"
    " end, and was withdrawn. Write the whole answer again, in the user's language, without"
    " mentioning this message. Your tool calls have already run, so do not repeat them."
)
NOT_REPLACED: dict[Reason, str] = {
    "unsupported": "The answer was withdrawn for an unsupported figure, and could not be replaced.",
    "cut": "The answer was withdrawn because it broke off, and could not be replaced.",
}


def decide(stop: Stop, answer: list[AgentMessage], earlier: list[Reason]) -> Withdrawal | Ending:
    """Return the withdrawal that a stopped run needs, or else how it ends.

    `earlier` has a reason for each answer that this run has already withdrawn.
    """
    ending, used = stop.ending, Counter(earlier)
    if answer and stop.may_ask_again:
        ids = list(dict.fromkeys(message.id for message in answer))
        faulty = [each.check for each in answer if each.check and each.check.unsupported]
        if ending == Ending() and faulty and used["unsupported"] < MAX_CORRECTIONS:
            return Withdrawal("unsupported", ids, figures.correction(*faulty))
        if ending.failure and ending.failure.code in CUT_CODES and used["cut"] < MAX_CUT_RETRIES:
            return Withdrawal("cut", ids, WAS_CUT)
    if earlier and not answer:
        return _without_answer(ending, earlier[-1])
    return ending


def _without_answer(ending: Ending, reason: Reason) -> Ending:
    """Make the ending explain why the user is left with only a withdrawn answer."""
    if ending.failure:
        return failure(ending.failure.code, f"{NOT_REPLACED[reason]} {ending.failure.message}")
    return ending if ending.cancelled else failure("answer_empty", NOT_REPLACED[reason])
