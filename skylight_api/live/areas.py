"""The areas of interest of a Skylight account, as regions."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from skylight_api import geometry, stopping
from skylight_api.errors import BadGeometry
from skylight_api.live import shapes
from skylight_api.live.graphql import PAGE, Oversized, Skylight
from skylight_api.live.harvesting import CAP
from skylight_api.regions import Region
from skylight_api.scope import Owner
from skylight_api.wording import Text, joined

PASSES = 5
SOURCE = Text("An area of your Skylight account", "Un área de su cuenta de Skylight")


@dataclass
class Areas:
    skylight: Skylight
    user: Owner
    regions: dict[str, Region] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    """For each area that has no usable outline, its name."""
    capped: bool = False

    def read(self) -> None:
        """Read all pages, until a whole pass finds nothing new, since pages can skip."""
        for _ in range(PASSES):
            known = len(self.regions)
            offset = 0
            while offset < CAP and self._read_page(offset, PAGE) == PAGE:
                offset += PAGE
            self.capped = offset >= CAP
            if offset == 0 or len(self.regions) == known:
                return

    def warnings(self) -> Iterator[Text]:
        if self.unusable:
            names = joined(list(self.unusable.values())[:10], "; ")
            yield Text(
                "Areas of your Skylight account that are left out for lack of a usable outline:"
                " {:,} ({}).",
                "Áreas de su cuenta de Skylight que se omiten por no tener un contorno útil: {:,}"
                " ({}).",
                "live_unusable_areas",
            ).format(len(self.unusable), names)
        if self.capped:
            yield Text(
                "Skylight lists only the first {:,} areas of your account.",
                "Skylight solo muestra las primeras {:,} áreas de su cuenta.",
                "live_too_many_areas",
            ).format(CAP)

    def _read_page(self, offset: int, limit: int) -> int:
        """Read a page, and return its number of areas. An oversized page is read in parts."""
        try:
            found = self.skylight.ask(shapes.AREAS, {"limit": limit, "offset": offset}, shapes.Area)
        except Oversized:
            if limit == 1:
                self.unusable[f"at {offset}"] = Text(
                    "one that is too large to read", "una demasiado grande para leerla"
                )
                return 1
            return self._read_in_parts(offset, limit)
        self.unusable |= dict.fromkeys(
            found.unreadable, Text("one that is unreadable", "una ilegible")
        )
        for area in found.records:
            if area.id not in self.regions and area.id not in self.unusable:
                self._add(area)
        return len(found)

    def _read_in_parts(self, offset: int, limit: int) -> int:
        count = 0
        while count < limit:
            part = min(max(1, limit // 10), limit - count)
            found = self._read_page(offset + count, part)
            count += found
            if found < part:
                break
        return count

    def _add(self, area: shapes.Area) -> None:
        stopping.check()
        name = (area.properties.name if area.properties else None) or area.id
        try:
            outline = geometry.from_geojson(area.geometry)
        except BadGeometry:
            self.unusable[area.id] = name[:100]
            return
        key = f"skylight:{area.id}"
        self.regions[area.id] = Region.drawn(key, name, self.user, SOURCE, outline)
