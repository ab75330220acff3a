"""What a broker counts, for Prometheus. No label holds anything that a user or a sandbox chose."""

import asyncio
import contextlib
import time
from http import HTTPStatus

import h11
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.exposition import choose_encoder

from mothership import side_ports

REST_FACTOR = 9  # However often they are asked for, metrics take a tenth of the process's time.

RUNS_STARTED = Counter("mothership_runs_started", "Messages acknowledged", ["agent"])
RUNS_ENDED = Counter("mothership_runs_ended", "Runs that ended", ["agent", "outcome"])
RUN_SECONDS = Histogram(
    "mothership_run_seconds",
    "From a run's first event to its last",
    ["agent"],
    buckets=(0.1, 0.3, 1, 3, 10, 30, 60, 120, 300, 600, 1800),
)
EVENTS = Counter("mothership_events_stored", "Events added to transcripts")
RECEIPTS = Counter("mothership_receipts", "Receipts that upstreams sent", ["upstream", "outcome"])
CHECKS = Counter("mothership_checks", "Messages that were checked", ["agent", "complete"])
FIGURES = Counter("mothership_figures", "Figures in checked messages", ["agent", "verdict"])
WITHDRAWALS = Counter("mothership_withdrawals", "Answers that were withdrawn", ["agent", "reason"])
START_SECONDS = Histogram(
    "mothership_sandbox_start_seconds",
    "From naming a conversation's sandbox until it was ready",
    ["agent", "source"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 5, 10, 30, 120),
)
SANDBOXES_FAILED = Counter(
    "mothership_sandboxes_failed", "Conversations' lost sandboxes", ["agent"]
)
SAVES = Counter("mothership_saves", "Attempts to save a sandbox's files", ["agent", "outcome"])
SAVED_BYTES = Counter("mothership_saved_bytes", "File contents that saves have stored")
SAVE_SECONDS = Histogram(
    "mothership_save_seconds",
    "How long a save that changed something took",
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
)
RESTORES = Counter("mothership_restores", "Attempts to restore saved files", ["agent", "outcome"])
SLEEPS = Counter("mothership_sleeps", "Conversations that were put to sleep", ["agent", "cause"])
SAVES_EXPIRED = Counter("mothership_saves_expired", "Saves that were deleted at their date")
SOCKETS = Gauge("mothership_sockets", "Signed-in WebSockets")
REFUSALS = Counter("mothership_refusals", "Times that a limit was reached", ["limit"])
FORWARDED = Counter("mothership_forwarded", "Calls to outside services", ["to", "status"])
MODEL_TOKENS = Counter(
    "mothership_model_tokens", "Tokens that the model reported", ["model", "kind"]
)
OUTAGES = Counter("mothership_outages", "Failed attempts to reach a dependency", ["of"])
LAST_SWEEP = Gauge("mothership_last_sweep_timestamp_seconds", "When a sweep last got to its end")

# A series that first appears at 1 shows no increase, so an alert would miss its first event.
for dependency in ("database", "cluster", "issuer", "bucket"):
    OUTAGES.labels(dependency)
REFUSALS.labels("sandboxes_in_total")


def serving(
    port: int, registry: CollectorRegistry = REGISTRY
) -> contextlib.AbstractContextManager[None]:
    """Serve the metrics from a thread, so that a process that is stuck can still be looked at."""
    turn = asyncio.Lock()
    rested_at = 0.0

    async def answer(request: h11.Request) -> side_ports.Page:
        nonlocal rested_at
        accepted = dict(request.headers).get(b"accept", b"").decode("latin-1")
        encode, content_type = choose_encoder(accepted)
        async with turn:
            await asyncio.sleep(max(0, rested_at - time.monotonic()))
            began = time.thread_time()
            body = encode(registry)
            rested_at = time.monotonic() + REST_FACTOR * (time.thread_time() - began)
        return side_ports.Page(HTTPStatus.OK, body, content_type)

    return side_ports.serving_from_thread(side_ports.listen(port), side_ports.http(answer))
