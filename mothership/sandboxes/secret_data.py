"""Encodes and decodes a sandbox's Secret.

The operator writes the sandbox token and the connection key. The broker adds the user's token.
"""

import base64
from collections.abc import Mapping
from datetime import datetime

from mothership.sandboxes import Credentials, UserToken

SANDBOX_TOKEN = "sandbox-token"
CONNECTION_KEY = "link-key"
USER_TOKEN = "user-token"
USER_TOKEN_EXPIRY = "user-token-expires-at"


def for_keys(credentials: Credentials) -> dict[str, str]:
    return _encode(
        {SANDBOX_TOKEN: credentials.sandbox_token, CONNECTION_KEY: credentials.connection_key}
    )


def for_user_token(token: UserToken) -> dict[str, str]:
    return _encode({USER_TOKEN: token.value, USER_TOKEN_EXPIRY: token.expires_at.isoformat()})


def parse(data: Mapping[str, str]) -> Credentials:
    plain = {key: base64.b64decode(value).decode() for key, value in data.items()}
    user_token = None
    if USER_TOKEN in plain:
        user_token = UserToken(plain[USER_TOKEN], datetime.fromisoformat(plain[USER_TOKEN_EXPIRY]))
    return Credentials(plain[SANDBOX_TOKEN], plain[CONNECTION_KEY], user_token)


def _encode(plain: Mapping[str, str]) -> dict[str, str]:
    return {key: base64.b64encode(value.encode()).decode() for key, value in plain.items()}
