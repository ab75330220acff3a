"""A Kubernetes client for one namespace.

It works in raw JSON, because the client library's models take ten times as much CPU.
"""

import asyncio
import contextlib
import json
import os
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import aiohttp
from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.aio.config.config_exception import ConfigException
from kubernetes.aio.config.incluster_config import load_incluster_config
from kubernetes.aio.config.kube_config import load_kube_config

from mothership import metrics, proxies
from mothership.errors import SetupError, Unavailable

Json = dict[str, Any]

TIMEOUT_SECONDS = 10
WATCH_SECONDS = 20
PAGE_OBJECTS = 250
CONNECTIONS = 12  # In a burst, waiting for a free one is cheaper than a new TLS handshake.
JSON = "application/json"
APPLY = "application/apply-patch+yaml"
METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
REFUSALS = {400, 403, 404, 409, 413, 422}


@dataclass(frozen=True)
class Kind:
    api_version: str
    name: str
    plural: str

    def path(self, namespace: str) -> str:
        """Return the collection's path. A kind such as a CRD has no namespace."""
        root = "apis" if "/" in self.api_version else "api"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"/{root}/{self.api_version}{scope}/{self.plural}"

    def manifest(self, metadata: Json, **fields: Any) -> Json:
        return {"apiVersion": self.api_version, "kind": self.name, "metadata": metadata, **fields}


class ApiRefusal(Unavailable):
    """The API server refused a request.

    Its `explanation` may quote the request, secrets included, so it is kept out of the message.
    """

    def __init__(self, action: str, reason: str, explanation: str) -> None:
        super().__init__(f"Kubernetes refused {action}: {reason}.")
        self.reason = reason
        self.explanation = explanation


class KubeApi:
    """Each method raises `ApiRefusal`, or `Unavailable` if the API gave no usable answer."""

    def __init__(self, client: ApiClient, namespace: str) -> None:
        self._client = client
        self.namespace = namespace

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, namespace: str) -> AsyncIterator["KubeApi"]:
        """Log in as the pod's service account. The client reads the token again each minute."""
        configuration = Configuration(
            client_session_kwargs={"trust_env": False}, connection_pool_maxsize=CONNECTIONS
        )
        try:
            load_incluster_config(configuration)  # type: ignore[no-untyped-call]
        except ConfigException as error:
            raise SetupError(
                f"This command runs only in a Kubernetes pod with a service account. {error}"
                " Outside a cluster, use `mothership dev`."
            ) from None
        async with ApiClient(configuration) as client:
            yield cls(client, namespace)

    @classmethod
    @contextlib.asynccontextmanager
    async def of_kubeconfig(cls, namespace: str) -> AsyncIterator["KubeApi"]:
        """Log in as kubectl would, and again whenever those credentials stop working."""
        async with contextlib.AsyncExitStack() as clients:
            try:
                client, context = await _client_of_kubeconfig(None, clients)
            except ConfigException as error:
                raise SetupError(f"The kubeconfig cannot be used: {error}") from None
            yield _KubeconfigApi(client, namespace, context, clients)

    async def get(self, kind: Kind, name: str) -> Json | None:
        with ignoring("NotFound"):
            return await self._call("GET", kind, _segment(name))
        return None

    async def items(self, kind: Kind, labels: str = "") -> list[Json]:
        return [item async for page in self.pages(kind, labels) for item in page["items"] or []]

    async def pages(self, kind: Kind, labels: str, accept: str = JSON) -> AsyncIterator[Json]:
        query = {"labelSelector": labels, "limit": str(PAGE_OBJECTS)}
        while True:
            page = await self._call("GET", kind, query=query, accept=accept)
            yield page
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    async def watch(self, kind: Kind, labels: str, version: str) -> AsyncIterator[Json]:
        """Yield the events after `version`, for up to `WATCH_SECONDS`.

        The server is asked to end the watch early. If it does not, the connection is dead.
        """
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "labelSelector": labels,
            "resourceVersion": version,
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        with _reporting_outages():
            seconds = WATCH_SECONDS + TIMEOUT_SECONDS
            async with await self._send("GET", kind, query=query, seconds=seconds) as response:
                if not response.ok:
                    _decode(f"a watch on {kind.plural}", response.status, await response.read())
                async for line in response.content:
                    yield _decode(f"a watch on {kind.plural}", response.status, line)

    async def versions(self, kind: Kind, labels: str = "") -> dict[str, str]:
        """Return each object's resourceVersion, by name."""
        return {
            item["metadata"]["name"]: item["metadata"]["resourceVersion"]
            async for page in self.pages(kind, labels, METADATA_ONLY)
            for item in page["items"] or []
        }

    async def create(self, kind: Kind, manifest: Json) -> Json:
        return await self._call("POST", kind, body=manifest)

    async def replace(self, kind: Kind, name: str, manifest: Json, manager: str = "") -> None:
        """Replace an object. Refused with `Conflict` if it changed after the manifest was read."""
        query = {"fieldManager": manager} if manager else None
        await self._call("PUT", kind, _segment(name), query=query, body=manifest)

    async def patch(self, kind: Kind, name: str, version: str | None, changes: Json) -> Json:
        """Merge changes into an object. Refused with `Conflict` if `version` is out of date."""
        checked = {"resourceVersion": version} if version else {}
        body = {**changes, "metadata": changes.get("metadata", {}) | checked}
        merge = "application/merge-patch+json"
        return await self._call("PATCH", kind, _segment(name), body=body, content_type=merge)

    async def apply(self, kind: Kind, manifest: Json) -> None:
        """Apply an object on the server's side, taking over fields that others manage."""
        path = _segment(manifest["metadata"]["name"])
        query = {"fieldManager": "mothership", "force": "true"}
        await self._call("PATCH", kind, path, query=query, body=manifest, content_type=APPLY)

    async def set_status(
        self, kind: Kind, name: str, uid: str, status: Json, version: str | None = None
    ) -> Json:
        """Replace the status, unless the name now belongs to another object or version."""
        body: list[Json] = [
            {"op": "test", "path": "/metadata/uid", "value": uid},
            {"op": "add", "path": "/status", "value": status},
        ]
        if version:
            body.append({"op": "replace", "path": "/metadata/resourceVersion", "value": version})
        path, steps = f"{_segment(name)}/status", "application/json-patch+json"
        return await self._call("PATCH", kind, path, body=body, content_type=steps)

    async def delete(self, kind: Kind, name: str, version: str | None = None) -> None:
        """Delete an object if it exists. Refused with `Conflict` if `version` is out of date."""
        options = {"preconditions": {"resourceVersion": version}} if version else None
        with ignoring("NotFound"):
            await self._call("DELETE", kind, _segment(name), body=options)

    async def delete_if_labelled(self, kind: Kind, name: str, labels: str) -> None:
        query = {"fieldSelector": f"metadata.name={name}", "labelSelector": labels}
        with ignoring("NotFound"):
            await self._call("DELETE", kind, query=query)

    async def _call(self, method: str, kind: Kind, path: str = "", **options: Any) -> Json:
        with _reporting_outages():
            async with await self._send(method, kind, path, **options) as response:
                return _decode(f"{method} on {kind.plural}", response.status, await response.read())

    async def _send(
        self,
        method: str,
        kind: Kind,
        path: str = "",
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        content_type: str = JSON,
        accept: str = JSON,
        seconds: float | None = None,
    ) -> aiohttp.ClientResponse:
        request = await self._client.param_serialize(
            method,
            kind.path(self.namespace) + path,
            query_params=query,
            header_params={"Accept": accept, "Content-Type": content_type},
            body=body,
            auth_settings=["BearerToken"],
        )
        limit = aiohttp.ClientTimeout(total=seconds or TIMEOUT_SECONDS)
        answer = await self._client.call_api(*request, _request_timeout=limit)
        response: aiohttp.ClientResponse = answer.response
        return response


class _KubeconfigApi(KubeApi):
    """Logs in again after a 401 or 403, since a kubeconfig's credentials can be short-lived.

    The client library runs an exec plugin only while it loads the kubeconfig, and a token for EKS
    lasts 15 minutes. A plugin may give a certificate too, so each login makes a new client.
    """

    def __init__(
        self, client: ApiClient, namespace: str, context: str, clients: contextlib.AsyncExitStack
    ) -> None:
        super().__init__(client, namespace)
        self._context = context
        self._clients = clients
        self._logging_in = asyncio.Lock()

    async def _send(self, *arguments: Any, **options: Any) -> aiohttp.ClientResponse:
        used = self._client
        response = await super()._send(*arguments, **options)
        # After a plugin has failed, the library goes on without credentials, and that gets a 403.
        if response.status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return response
        response.close()
        await self._replace_client(used)
        response = await super()._send(*arguments, **options)
        if response.status == HTTPStatus.UNAUTHORIZED:
            response.close()
            raise Unavailable("Kubernetes does not accept the kubeconfig's credentials.")
        return response

    async def _replace_client(self, stale: ApiClient) -> None:
        async with self._logging_in:
            if self._client is not stale:  # Another call has logged in meanwhile.
                return
            try:
                self._client, _ = await _client_of_kubeconfig(self._context, self._clients)
            except ConfigException as error:
                raise Unavailable(f"The kubeconfig can no longer be used: {error}") from None


async def _client_of_kubeconfig(
    context: str | None, clients: contextlib.AsyncExitStack
) -> tuple[ApiClient, str]:
    """Load the kubeconfig, and return a client with the name of its context.

    A later login names that context, since the current one may be another cluster's by then.
    """
    configuration = Configuration(client_session_kwargs={"trust_env": False})
    loader = await load_kube_config(os.environ.get("KUBECONFIG"), context, configuration)  # type: ignore[no-untyped-call]
    if not configuration.proxy:  # aiohttp's own reading of NO_PROXY knows no ranges.
        configuration.proxy = await asyncio.to_thread(proxies.proxy_for, configuration.host)
    client = await clients.enter_async_context(ApiClient(configuration))
    return client, loader.current_context["name"]


@contextlib.contextmanager
def _reporting_outages() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError) as error:
        raise _outage("The Kubernetes API does not answer.") from error


@contextlib.contextmanager
def ignoring(*reasons: str) -> Iterator[None]:
    """Suppress an `ApiRefusal` that has one of these reasons."""
    try:
        yield
    except ApiRefusal as refusal:
        if refusal.reason not in reasons:
            raise


def _outage(message: str) -> Unavailable:
    metrics.OUTAGES.labels("cluster").inc()
    return Unavailable(message)


def _segment(name: str) -> str:
    return f"/{quote(name, safe='')}"


def _decode(action: str, status: int, content: bytes) -> Json:
    try:
        answer: Json = json.loads(content)
    except ValueError:
        raise _outage(f"Kubernetes answered {action} with {status} and no JSON.") from None
    if status in REFUSALS:
        reason = answer.get("reason") or HTTPStatus(status).phrase
        raise ApiRefusal(action, reason, answer.get("message", ""))
    if status >= HTTPStatus.MULTIPLE_CHOICES:
        raise _outage(f"Kubernetes answered {action} with {status}.")
    return answer
