"""Stores each user's Skylight token, encrypted, in that user's partition."""

import base64
import hashlib
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from skylight_api.errors import NotLinked
from skylight_api.scope import Owner
from skylight_api.settings import Settings
from skylight_api.store import Store
from skylight_api.store.disk import ACCOUNT, locked
from skylight_api.store.partitions import retrying
from skylight_api.wording import Text, joined

HOW_TO_LINK = Text(
    "Link an account with the key button above the map, or with `skylight-api link` on your own"
    " machine. Never paste a token into the chat. Meanwhile, `--source local` searches the local"
    " store.",
    "Vincule una cuenta con el botón de la llave, sobre el mapa, o con `skylight-api link` en su"
    " propio equipo. Nunca pegue un token en el chat. Mientras tanto, `--source local` busca en el"
    " almacén local.",
)


@dataclass(frozen=True)
class Accounts:
    store: Store
    cipher: Fernet | None

    @classmethod
    def open(cls, settings: Settings, store: Store) -> "Accounts":
        key = settings.skylight_token_key and settings.skylight_token_key.get_secret_value()
        if not key and settings.state_directory and settings.host == "127.0.0.1":
            key = _own_key(settings.state_directory)
        derived = base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest()) if key else None
        return cls(store, Fernet(derived) if derived else None)

    def has(self, user: Owner) -> bool:
        return self.store.partition(user).find(ACCOUNT) is not None

    def token(self, user: Owner) -> str:
        cipher, sealed = self.usable_cipher(), self.store.partition(user).find(ACCOUNT)
        if sealed is None:
            raise NotLinked(
                Text(
                    "No Skylight account is linked. {}",
                    "No hay ninguna cuenta de Skylight vinculada. {}",
                ).format(HOW_TO_LINK)
            )
        try:
            owner, token = json.loads(cipher.decrypt(sealed))
        except InvalidToken:
            owner = token = None
        if owner != str(user):
            problem = Text(
                "The linked Skylight token can no longer be decrypted.",
                "El token de Skylight vinculado ya no se puede descifrar.",
            )
            raise NotLinked(joined([problem, HOW_TO_LINK], " "), code="link_expired")
        return str(token)

    def link(self, user: Owner, token: str) -> None:
        sealed = self.usable_cipher().encrypt(json.dumps([str(user), token]).encode())
        retrying(self.store.partition(user).put)(ACCOUNT, sealed)

    def unlink(self, user: Owner) -> None:
        self.store.partition(user).delete(ACCOUNT)

    def usable_cipher(self) -> Fernet:
        if self.cipher is None:
            problem = Text(
                "Linking is off here, until an operator sets SKYLIGHT_TOKEN_KEY.",
                "Aquí no se pueden vincular cuentas hasta que un operador defina"
                " SKYLIGHT_TOKEN_KEY.",
            )
            raise NotLinked(problem, code="linking_off")
        return self.cipher


def _own_key(folder: Path) -> str:
    path = folder / "token-key"
    with locked(folder):
        path.touch(0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(32))
        return path.read_text()
