"""The service's settings, from its environment."""

import base64
import binascii
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from mothership.buckets import BucketAccess
from mothership.service import Url
from skylight_api.errors import SetupError

LEAST_WEBHOOK_KEY_BYTES = 24


class Webhook(BaseModel):
    """An address to which the operator lets alerts be sent."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: Url
    owners: Annotated[list[Annotated[str, Field(pattern=r"^(user|org):.")]], Field(min_length=1)]
    """The users and organisations whose data may go there."""
    secret: SecretStr
    """Signs each message: `whsec_`, and then a key in base64."""

    @property
    def key(self) -> bytes:
        return _key_of(self.secret)

    @field_validator("secret")
    @classmethod
    def _long_enough(cls, secret: SecretStr) -> SecretStr:
        if len(_key_of(secret)) < LEAST_WEBHOOK_KEY_BYTES:
            raise ValueError("make the secret with: echo whsec_$(openssl rand -base64 32)")
        return secret


def _key_of(secret: SecretStr) -> bytes:
    text = secret.get_secret_value().strip().removeprefix("whsec_")
    try:
        return base64.b64decode(text, validate=True)
    except binascii.Error:
        return b""


class BucketSettings(BucketAccess):
    """For a store on a bucket: SKYLIGHT_BUCKET_ENDPOINT, _REGION, _KEY_ID and _SECRET."""

    model_config = SettingsConfigDict(env_prefix="SKYLIGHT_")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, env_nested_delimiter="__", frozen=True)

    host: str | None = None
    """The address to listen on. Without one, all."""
    port: int = 8090
    oidc_issuer: str
    """The `iss` of users' tokens."""
    oidc_audience: str
    """The `aud` that they must hold."""
    oidc_jwks_url: Url | None = None
    """Where the issuer's keys are, if its discovery document cannot be used."""
    public_url: str = ""
    """The start of a map link. Without it, links are relative."""
    skylight_db: str | None = None
    """The store's folder, or s3://BUCKET/PREFIX. Without one, the demo is served."""
    state_directory: Path | None = None
    """Where users' own data goes while the demo is served."""
    skylight_demo_moves: bool = False
    """Whether the demo's fleet goes on sailing. Otherwise its data ends with yesterday."""
    skylight_org_claim: str = "org"
    """The claim that names a user's organisations."""
    skylight_load_claim: str = "roles"
    """The claim that says who may send files."""
    skylight_load_value: str = "skylight-loader"
    """With this in it, a user may load files for themselves and for their organisations."""
    skylight_load_public_value: str = "skylight-public-loader"
    """With this in it, a user may load files for everyone."""
    skylight_query_seconds: Annotated[float, Field(gt=0)] = 240
    """How long one query may run. The `skylight` command waits 300 seconds for an answer."""
    skylight_owner_quota_mib: Annotated[int, Field(gt=0)] = 50
    """What one owner's areas and watch lists may take. Removed ones may take as much again."""
    skylight_load_quota_mib: Annotated[int, Field(gt=0)] = 2048
    """The most that uploads may bring one user's or organisation's loaded data to."""
    skylight_live_url: Url = "https://api.skylight.earth/graphql"
    """Skylight's own API, for users who link an account."""
    skylight_token_key: Annotated[SecretStr, Field(min_length=32)] | None = None
    """Encrypts their tokens. Without it, linking is off, except on loopback."""
    skylight_webhooks: dict[str, Webhook] = {}
    """By name. Set each field as in SKYLIGHT_WEBHOOKS__NAME__URL, or all of them as JSON."""


def load() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (
            f"  {'__'.join(map(str, each['loc'])).upper()}: {each['msg']}"
            for each in error.errors()
        )
        raise SetupError("\n".join(["These settings are missing or wrong:", *problems])) from None
    except SettingsError as error:
        raise SetupError(f"A setting is not valid JSON: {error}.") from None
