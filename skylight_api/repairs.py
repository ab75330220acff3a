"""Says in plain words what was wrong with an outline. GEOS's own reason is what gets stored."""

import re

from skylight_api.wording import Text

REASON = re.compile(r"(?P<fault>[^[]*)(?:\[(?P<lon>-?[0-9.e+-]+) (?P<lat>-?[0-9.e+-]+))?")
FAULTS = {
    "Self-intersection": Text("its edge crossed itself", "su borde se cruzaba consigo mismo"),
    "Ring Self-intersection": Text("its edge touched itself", "su borde se tocaba a sí mismo"),
    "Hole lies outside shell": Text("a hole lay outside it", "un hueco quedaba fuera"),
    "Holes are nested": Text("one hole lay inside another", "un hueco estaba dentro de otro"),
    "Interior is disconnected": Text("its holes cut it in two", "sus huecos lo partían en dos"),
    "Nested shells": Text("one part lay inside another", "una parte estaba dentro de otra"),
    "Duplicate Rings": Text("a part was drawn twice", "una parte estaba dibujada dos veces"),
    "A ring has no area": Text("a part had no area", "una parte no tenía superficie"),
    "Holes overlap, or lie outside their shell": Text(
        "holes overlapped, or lay outside it", "había huecos superpuestos o fuera de él"
    ),
}
OTHER = Text("it was not a valid polygon", "no era un polígono válido")
NEAR = Text(
    "{} near longitude {:g}, latitude {:g}", "{} cerca de la longitud {:g} y la latitud {:g}"
)


def explained(reason: str) -> Text:
    """Turn a reason such as "Self-intersection[1.5 2]" into a clause."""
    parts = REASON.match(reason)
    assert parts  # The pattern matches any text.
    fault = FAULTS.get(parts["fault"], OTHER)
    if parts["lon"] is None:
        return fault
    return NEAR.format(fault, round(float(parts["lon"]), 3), round(float(parts["lat"]), 3))
