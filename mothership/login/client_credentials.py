"""Signs a machine in, by OAuth's client credentials grant."""

from collections.abc import Mapping

from mothership.errors import MothershipError, SetupError
from mothership.login import oauth


def request_token(
    token_url: str, client_id: str, secret: str, parameters: Mapping[str, str], *, who: str
) -> str:
    """Return a new access token. `who` names the client in an error.

    `parameters` are further fields for the request, such as `audience` or `scope`.
    """
    form = {"grant_type": "client_credentials", **parameters}
    try:
        response = oauth.request("POST", token_url, form, auth=(client_id, secret))
        return oauth.parse(oauth.Grant, response).access_token
    except MothershipError as error:
        raise SetupError(f"{who} cannot sign in. {error}") from None
