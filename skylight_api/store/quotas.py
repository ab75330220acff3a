"""How much one owner may keep in loads, on the volume and in the API's memory."""

from skylight_api.errors import TooLarge
from skylight_api.store import outlines
from skylight_api.store.manifest import Manifest
from skylight_api.store.partitions import Partition

MAX_BOUNDARY_BYTES = outlines.CATALOGUE_BYTES * 9 // 10
"""Their names must fit the cache. An EEZ has hundreds of spellings."""
MAX_LIST_BYTES = 32 << 20
"""About 80,000 loads. Every query of the owner's reads their list."""


def check(
    partition: Partition, manifest: Manifest, most_bytes: int, derived_bytes: int = 0
) -> None:
    """Raise if the loads in the manifest, with what was derived from them, are over a limit."""
    of_boundaries = {load.regions for load in manifest.loads if load.regions}
    files = map(partition.path, [*manifest.days.values(), *of_boundaries])
    if derived_bytes + sum(path.stat().st_size for path in files) > most_bytes:
        limit = f"{most_bytes / 2**20:,.0f} MiB of loaded data"
    elif outlines.catalogue_bytes(partition, manifest) > MAX_BOUNDARY_BYTES:
        limit = "about 30,000 loaded boundaries, or 1,800 EEZs"
    elif len(manifest.model_dump_json(include={"loads"})) > MAX_LIST_BYTES:
        limit = f"a list of loads of {MAX_LIST_BYTES >> 20} MiB"
    else:
        return
    raise TooLarge(
        f"An owner may have {limit}, and {partition.owner} would have more. Nothing was loaded."
        " Make room with `skylight-api remove`.",
        code="quota_exceeded",
    )
