"""Measures the CPU time of the check of figures, on the slowest kinds of text that are known.

    python -m benchmarks.check_time

Each is timed at a quarter of its limit and at the limit, so a linear time gives a ratio near 4.
"""

import random
import time

from benchmarks.wrong_figures import conversation
from mothership.figures import MAX_ANSWER_CHARS, MAX_EVIDENCE_CHARS, Evidence, check

REPEATED = ("1 ", "1-", "[1](receipt:r1#a)", "[", "[a](", "*a", "` ``", "|1\n", "1 may ", "mil ")


def seconds(answer: str, result: str) -> float:
    evidence = Evidence()
    evidence.add_result(result)
    began = time.process_time()
    check(answer, evidence)
    return time.process_time() - began


def main() -> None:
    made = conversation(random.Random(1))
    began = time.process_time()
    check(made.answer(made.figures, cited=False), made.evidence)
    print(f"An ordinary answer, with its evidence: {(time.process_time() - began) * 1000:.0f} ms")

    print(f"{'Repeated text':24}{'answer, s':>10}{'ratio':>8}{'result, s':>12}{'ratio':>8}")
    for piece in REPEATED:
        answer = piece * (MAX_ANSWER_CHARS // len(piece))
        result = piece * (MAX_EVIDENCE_CHARS // len(piece))
        of_answer = seconds(answer, "")
        of_result = seconds("1", result)
        answer_ratio = of_answer / seconds(answer[: len(answer) // 4], "")
        result_ratio = of_result / seconds("1", result[: len(result) // 4])
        print(
            f"{piece!r:24}{of_answer:10.2f}{answer_ratio:8.1f}{of_result:12.2f}{result_ratio:8.1f}"
        )


if __name__ == "__main__":
    main()
