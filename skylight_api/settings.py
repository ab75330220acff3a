"""The service's settings, from its environment."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from mothership.service import Url
from skylight_api.errors import SetupError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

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
    skylight_db: Path | None = None
    """The store's folder. Without one, the demo is served."""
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


def load() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"  {str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
        raise SetupError("\n".join(["These settings are missing or wrong:", *problems])) from None
