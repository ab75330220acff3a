"""Configures a client for an S3 bucket: its server, its credentials and its proxy.

The result names everything that the client needs, so it also works in a process that has none of
this one's environment, such as a worker.
"""

import os
from datetime import timedelta
from typing import TYPE_CHECKING, cast

import httpx

from mothership.errors import SetupError
from mothership.proxies import Proxies
from mothership.settings import BucketAccess

if TYPE_CHECKING:
    from obstore.store import ClientConfig, RetryConfig, S3Config

__all__ = ["RETRIES", "BucketAccess", "configure", "describe"]

RETRIES: "RetryConfig" = {"max_retries": 3, "retry_timeout": timedelta(seconds=20)}
"""With the client's 30 s for a request, the last attempt ends within a minute."""
# The client takes credentials from any of these groups. With none, it would ask the machine's
# metadata service, and so act as the node that the process happens to run on.
IDENTITY_VARIABLES = (
    ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME"),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",),
)
"""The third of a group is optional."""
NEVER_PROXIED = ("localhost", "127.0.0.0/8", "::1", "169.254.0.0/16", "fd00:ec2::/32")


def configure(settings: BucketAccess) -> tuple["S3Config", "ClientConfig"]:
    """Return the client's `config` and `client_options`."""
    region = settings.bucket_region or _variable("AWS_REGION", "AWS_DEFAULT_REGION") or "us-east-1"
    endpoint = settings.bucket_endpoint or _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    config = _credentials(settings) | {"region": region}
    if endpoint:
        # The second is read from the environment too, where it would win over the first.
        config["endpoint"] = config["aws_endpoint_url_s3"] = endpoint.rstrip("/")
    try:
        server = httpx.URL(endpoint or f"https://s3.{region}.amazonaws.com")
    except httpx.InvalidURL as error:
        raise SetupError(f"The {_prefix(settings)} settings cannot be used: {error}") from None
    return cast("S3Config", config), _client_options(server)


def describe(error: BaseException) -> str:
    """Return a client's error in one line, without the dump of its own state that it adds."""
    return " ".join(str(error).partition("\n\nDebug source:")[0].split())[:500]


def _credentials(settings: BucketAccess) -> dict[str, str]:
    key_id, secret = settings.bucket_key_id, settings.bucket_secret
    if key_id and secret:
        return {"access_key_id": key_id, "secret_access_key": secret.get_secret_value()}
    for group in IDENTITY_VARIABLES:
        if not (key_id or secret) and all(map(os.getenv, group[:2])):
            return {name.lower(): os.environ[name] for name in group if os.getenv(name)}
    prefix = _prefix(settings)
    raise SetupError(
        f"The bucket needs credentials. Set both {prefix}KEY_ID and {prefix}SECRET, or neither if"
        " the environment has an AWS identity."
    )


def _client_options(server: httpx.URL) -> "ClientConfig":
    """Apply the platform's rules for proxies. The client reads SSL_CERT_FILE by itself."""
    options: ClientConfig = {"allow_http": server.scheme == "http"}
    proxies = Proxies.from_environment()
    if proxies.by_scheme:
        # Given no proxy, the client would take the environment's, also for a server in the
        # cluster. And its calls for credentials may need the proxy where the bucket does not.
        chosen = proxies.choose(server)
        direct = NEVER_PROXIED if chosen else (server.host, *NEVER_PROXIED, *proxies.exceptions)
        options["proxy_url"] = chosen or proxies.by_scheme.get("https") or proxies.by_scheme["http"]
        options["proxy_excludes"] = ",".join(direct)
    return options


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.getenv, names)), None)


def _prefix(settings: BucketAccess) -> str:
    return f"{settings.model_config['env_prefix']}BUCKET_"
