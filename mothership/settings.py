"""Settings of the broker and the gateway.

Each is read from an environment variable: `model_key` from `MOTHERSHIP_MODEL_KEY`, and so on.
"""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from mothership.errors import SetupError

ANTHROPIC_URL = "https://api.anthropic.com"
NO_MODEL = (
    "No model is set. Start Mothership with MOTHERSHIP_MODEL_KEY, and with MOTHERSHIP_MODEL_URL"
    " for a server other than Anthropic's."
)

Limit = Annotated[int, Field(ge=1, le=10**12)]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]
ORIGIN = r"https?://[a-z0-9.-]+(:[0-9]+)?"
Origins = Annotated[
    tuple[Annotated[str, Field(pattern=f"^{ORIGIN}$")], ...],
    NoDecode,
    BeforeValidator(
        lambda given: given.replace(",", " ").split() if isinstance(given, str) else given
    ),
]
"""A list of web origins, separated by commas or spaces."""


def _public_index() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # It is slow to import, and only brokers need it.

    return PYPI_SIMPLE_ENDPOINT


class Environment(BaseSettings):
    """The base of all settings classes. An empty variable counts as unset."""

    model_config = SettingsConfigDict(
        env_prefix="MOTHERSHIP_", env_ignore_empty=True, frozen=True, protected_namespaces=()
    )


class BucketAccess(Environment):
    """How a bucket is reached."""

    bucket_endpoint: Url | None = None
    """The URL of the bucket's server, if that is not Amazon's."""
    bucket_region: str | None = None
    """The bucket's region."""
    bucket_key_id: str | None = None
    """The id of the access key. If unset, the AWS identity in the environment is used, such as a
    service account's role."""
    bucket_secret: SecretStr | None = None
    """The secret of that access key."""


class BucketSettings(BucketAccess):
    """Where saved files and attachments are stored, if not in the database."""

    bucket_url: Annotated[str, Field(pattern=r"^s3://[^/\s]+(/\S*)?$")] | None = None
    """`s3://BUCKET` or `s3://BUCKET/PREFIX`. If unset, the database holds them."""


class DatabaseSettings(BucketSettings):
    """Settings for commands that use a broker's database directly."""

    database_url: SecretStr | None = None
    """The broker's database, if the command runs where that variable is set."""


class Settings(BucketSettings):
    """Settings for every broker, embedded or in a cluster."""

    oidc_issuer: str
    """The `iss` of users' tokens. Its discovery document names the keys that sign them."""
    oidc_audience: str
    """The `aud` that users' tokens must hold. With Cognito, the app client's id."""
    oidc_jwks_url: Url | None = None
    """The URL of the issuer's keys, if the broker cannot use its discovery document."""
    oidc_client_id: str | None = None
    """The id of the public OIDC client that the web page uses to sign users in."""
    oidc_scope: str = "openid profile"
    """The scope that the page requests. Auth0 and Entra ID need `offline_access` too."""
    oidc_authorize_parameters: dict[str, str] = {}
    """Extra parameters for the page's authorize request, as JSON. Auth0 needs `audience`."""
    oidc_origins: Origins = ()
    """The origins of the issuer's endpoints, if they differ from the issuer's own."""
    public_url: Url | None = None
    """The URL that users open, if a proxy is in front of the broker. Links in reports use it."""
    allowed_origins: Origins = ()
    """The origins of other frontends, whose pages may call the API."""
    tiles_url: Annotated[str, Field(pattern=rf"^{ORIGIN}/\S*\{{z\}}\S*$")] | None = None
    """A URL template with {z}, {x} and {y}, for background tiles that a panel may load."""
    tiles_credit: str = ""
    """The attribution that a panel shows for those tiles."""
    page_dir: Path = Path(__file__).with_name("page")
    """The folder that holds the built web page."""
    database_url: SecretStr
    """`sqlite:///PATH` for one replica, or `postgresql://...` for any number."""
    model_url: Url | None = None
    """The URL of a Messages API server. If only a key is set, Anthropic's is used."""
    model_key: SecretStr | None = None
    """The model's key. Only the gateway uses it."""
    model_workspace_id: Annotated[str, Field(pattern=r"^[!-~]+$")] | None = None
    """The workspace to act in, for a key that is linked to an identity and not to one workspace."""
    package_index_url: Url = Field(default_factory=_public_index, repr=False)
    """The index that `pip install` reads in a sandbox. It may hold a user name and password."""
    sandboxes_per_user: Limit = 200
    """The most sandboxes that one user's conversations have at once."""
    sandboxes_in_total: Limit = 200
    """The most sandboxes that all conversations have at once. Warm sandboxes do not count."""
    messages_per_minute: Limit = 300
    """The most messages from one user to one broker. Starting a sandbox without one counts too."""
    tokens_per_day: Limit = 20_000_000
    """The most model tokens that one user may use in a UTC day, including cached tokens."""
    stored_mebibytes_per_user: Limit = 1024
    """The most that one user's transcripts and attachments may take in the database."""
    files_days: Annotated[int, Field(ge=1, le=36_500)] = 30
    """Saved files are deleted this long after their conversation's last run or upload."""
    saved_mebibytes_per_conversation: Limit = 512
    """The most that one conversation's saved files may take."""
    saved_mebibytes_per_user: Limit = 5120
    """The most that the saved files of all of one user's conversations may take."""
    saved_files_per_conversation: Limit = 100_000
    """The most files, folders and links that one conversation may save."""
    requests_per_second: Limit = 100
    """The request rate on one broker above which a user and their sandboxes are slowed down."""
    sockets_per_user: Limit = 256
    """The most signed-in WebSockets that one user has on one broker."""
    gateway_requests_per_minute: Limit = 1200
    """The most requests from one sandbox to one broker's gateway."""
    gateway_connections: Limit = 64
    """The most connections that the gateway holds from one sandbox's address."""
    events_per_run: Limit = 250_000
    """The most events that a sandbox may send in one run. Beyond it the run is stopped."""
    mebibytes_per_run: Limit = 32
    """The most event data that a sandbox may send in one run. Beyond it the run is stopped."""
    unauthenticated_sockets: Limit = 256
    """The most WebSockets on one broker that have not yet sent `auth`."""
    transcript_days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    """A conversation is deleted this long after its last change. If unset, it is kept."""
    drain_seconds: Annotated[int, Field(ge=0)] = 5
    """How long a broker that is shutting down waits for calls in progress to finish."""
    require_evaluation: bool = False
    """Whether users get only an image, a model and a harness that have passed evaluation."""
    unattended_seconds: Annotated[float, Field(gt=0)] = 300
    """A sandbox with no run and no upload sleeps after this long: it is saved, and closed."""
    sweep_seconds: Annotated[float, Field(gt=0)] = 5
    """How often a broker looks for unfinished runs, and for sandboxes to clean up."""

    @property
    def model_server(self) -> str | None:
        """The URL that model calls go to, or None if no model is set."""
        return self.model_url or (ANTHROPIC_URL if self.model_key else None)

    @property
    def keep_files_for(self) -> timedelta:
        """How long saved files are kept. They never outlive their transcript."""
        return timedelta(days=min(self.files_days, self.transcript_days or self.files_days))


class ClusterSettings(Settings):
    """Settings for a broker in a cluster."""

    sandbox_namespace: str
    """The namespace of this installation's profiles and sandboxes."""
    api_port: int = 8080
    """The port for users."""
    gateway_port: int = 8081
    """The one port that sandboxes may reach."""
    canary_port: int = 8082
    """A port that NetworkPolicy blocks. A sandbox is ready only after it fails to reach it."""
    metrics_port: int = 8083
    """The port for Prometheus."""

    # A cluster is shared by many users, so its limits are lower than embedded mode's. It drains
    # for longer, because other replicas serve users in the meantime.
    sandboxes_per_user: Limit = 10
    sandboxes_in_total: Limit = 80
    sockets_per_user: Limit = 64
    drain_seconds: Annotated[int, Field(ge=0)] = 120


S = TypeVar("S", bound=Environment)


def load(kind: type[S], **given: object) -> S:
    """Read settings from the environment. An error names each variable that is wrong."""
    try:
        return kind(**given)  # type: ignore[arg-type]
    except SettingsError as error:
        raise SetupError(f"A MOTHERSHIP_ setting is not valid JSON: {error}") from None
    except ValidationError as error:
        problems = (
            f"  MOTHERSHIP_{str(problem['loc'][0]).upper()}: {problem['msg']}"
            for problem in error.errors()
        )
        raise SetupError("\n".join(["These settings are missing or wrong:", *problems])) from None
