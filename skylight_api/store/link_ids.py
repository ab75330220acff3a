"""The ids that stand for private areas and watch lists in a link.

An ordinary id holds its name, and a link is passed on. A link's id is a hash under a secret of the
owner's, so that it cannot be used to confirm a guess at the name either.
"""

import base64
import hmac
import re
from dataclasses import dataclass, field

from skylight_api.scope import PUBLIC, Owner
from skylight_api.store.partitions import Partition

PREFIX = "private:"
SECRET = "link-secret"
"""The file in an owner's partition. A backup has it, and erasure deletes it."""


@dataclass(frozen=True)
class LinkIds:
    partitions: dict[Owner, Partition] = field(default_factory=dict)
    _secrets: dict[Owner, bytes] = field(default_factory=dict)

    def of(self, id: str, owner: Owner) -> str:
        """Return what a link has in place of this id. A public one stays as it is."""
        if owner == PUBLIC:
            return id
        if owner not in self._secrets:
            self._secrets[owner] = self.partitions[owner].secret(SECRET)
        digest = hmac.digest(self._secrets[owner], id.encode(errors="surrogatepass"), "sha256")
        return PREFIX + base64.urlsafe_b64encode(digest).decode()[:22]


def is_link_id(text: str) -> bool:
    return re.fullmatch(rf"{PREFIX}[\w-]{{22}}", text) is not None
