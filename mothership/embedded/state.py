"""The state folder: an embedded instance's database, signing key and address."""

import contextlib
import fcntl
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from mothership.embedded.issuer import Issuer, new_key
from mothership.errors import SetupError

Claims = dict[str, str | list[str]]


class Instance(BaseModel):
    """How to reach the instance that last used the folder."""

    url: str
    issuer: str
    claims: Claims = {}
    """The claims that a token needs to use all of its agents."""
    sandbox_sockets: Path | None = None
    """The folder that holds a socket for each live sandbox, named after it."""


class KnownUpstream(BaseModel):
    """An upstream that the instance has had, and that may therefore hold users' data."""

    agent: str
    name: str
    erase: list[str] | None
    """The service's `erase` command in `agent.yaml`."""
    packages: list[str] = []
    """The service's `packages` in `agent.yaml`."""
    directory: Path
    """Where `mothership dev` was started."""


UPSTREAMS = TypeAdapter(list[KnownUpstream])


@dataclass(frozen=True)
class State:
    folder: Path

    @property
    def database_url(self) -> str:
        return f"sqlite:///{self.folder.resolve() / 'mothership.db'}"

    @property
    def services_folder(self) -> Path:
        return self.folder.resolve() / "services"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder and lock it against other instances.

        A second instance would not find the first one's sandboxes, and would fail their runs.
        """
        with contextlib.ExitStack() as stack:
            try:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = stack.enter_context((self.folder / "lock").open("w"))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetupError(
                    f"Another `mothership dev` is using {self.folder}. Stop it, or pass --state."
                ) from None
            except OSError as error:
                raise SetupError(f"{self.folder} cannot be used: {error.strerror}.") from None
            yield

    def publish(self, instance: Instance) -> None:
        """Record the instance's address, and make a signing key if there is none yet."""
        if not (self.folder / "signing-key.pem").exists():
            write_private(self.folder / "signing-key.pem", new_key())
        write_private(self.folder / "instance.json", instance.model_dump_json().encode())

    def remember(self, upstreams: Iterable[KnownUpstream]) -> None:
        """Add to the known upstreams. Those of an agent that is no longer run stay known."""
        known = {(each.agent, each.name): each for each in (*self.upstreams(), *upstreams)}
        write_private(self.folder / "upstreams.json", UPSTREAMS.dump_json(list(known.values())))

    def upstreams(self) -> list[KnownUpstream]:
        if not (self.folder / "upstreams.json").exists():
            return []
        return UPSTREAMS.validate_json(self._read("upstreams.json"))

    def instance(self) -> Instance:
        return Instance.model_validate_json(self._read("instance.json"))

    def issuer(self) -> Issuer:
        return Issuer.from_pem(self.instance().issuer, self._read("signing-key.pem"))

    def _read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise SetupError(
                f"No embedded instance has its state in {self.folder} ({error.strerror})."
                " Start one with `mothership dev`, or name its folder with --state."
            ) from None


def write_private(path: Path, content: bytes) -> None:
    """Replace a file atomically. Only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        partial.touch(0o600)
        partial.write_bytes(content)
        partial.replace(path)
