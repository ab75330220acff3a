"""Creates and deletes a candidate: the hidden copy of a profile that a promotion evaluates."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Coroutine
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import tenacity

from mothership.errors import SetupError, Unavailable
from mothership.sandboxes import leases
from mothership.sandboxes.kube_api import ApiRefusal, Json, KubeApi
from mothership.sandboxes.objects import PROFILE
from mothership.tasks import Background, logging_outages

RENEW_SECONDS = 60
OUTAGE_SECONDS = 60

T = TypeVar("T")

through_outages = tenacity.retry(
    retry=tenacity.retry_if_exception(
        lambda error: isinstance(error, Unavailable) and not isinstance(error, ApiRefusal)
    ),
    wait=tenacity.wait_exponential(multiplier=0.25, max=5),
    stop=tenacity.stop_after_delay(OUTAGE_SECONDS),
    reraise=True,
)
"""Repeats a function while the Kubernetes API does not answer, for up to a minute."""


@contextlib.asynccontextmanager
async def candidate_of(api: KubeApi, agent: str, spec: Json) -> AsyncIterator[Json]:
    """Create a candidate, yield it as the API server stored it, and delete it afterwards."""
    name = f"{agent[:44]}-candidate-{secrets.token_hex(4)}"
    metadata = {"name": name, "annotations": leases.lease_from(datetime.now(UTC))}
    refused = False
    try:
        try:
            created = await _uninterrupted(
                api.create(PROFILE, PROFILE.manifest(metadata, spec=spec))
            )
        except ApiRefusal as refusal:
            refused = True
            raise SetupError(f"The candidate was refused: {refusal.explanation}") from None
        async with contextlib.aclosing(Background()) as background:
            background.start("lease", partial(_keep_leased, api, name))
            yield created
    finally:
        if not refused:  # A creation whose answer was lost may have made one too.
            await _uninterrupted(_remove(api, name))


async def _keep_leased(api: KubeApi, name: str) -> None:
    """Renew the lease. If this process is killed, it lapses and the operator cleans up."""
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        with logging_outages("the candidate's lease was not renewed"):
            candidate = await api.get(PROFILE, name)
            if candidate is None:
                return
            annotations = candidate["metadata"].setdefault("annotations", {})
            annotations.update(leases.lease_from(datetime.now(UTC)))
            await api.replace(PROFILE, name, candidate)


async def _remove(api: KubeApi, name: str) -> None:
    try:
        await through_outages(api.delete)(PROFILE, name)
    except Unavailable as error:
        raise SetupError(
            f"The candidate could not be deleted. {error} Nothing was promoted. To delete it:"
            f" kubectl --namespace {api.namespace} delete agentprofile {name}"
        ) from None


async def _uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Finish the work even if the caller is cancelled, and raise the cancellation afterwards.

    An interrupted creation could arrive after its deletion, and an interrupted deletion might
    never arrive.
    """
    task, cancelled = asyncio.create_task(work), False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            cancelled = True
    result = task.result()
    if cancelled:
        raise asyncio.CancelledError
    return result
