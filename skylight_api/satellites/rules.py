"""The thresholds of matching, and the sentence with which each verdict states its rule."""

from skylight_api.detection.rules import HOUR, LONGEST_STEP, MINUTE
from skylight_api.geometry import METRES_PER_NM
from skylight_api.wording import Text

MATCH_METRES = 1500
"""Skylight's own limit. A VIIRS pixel is 750 m wide, and radar displaces a moving vessel."""
DRIFT_KN = 3
"""How fast a vessel may stray from the straight line between two of its positions."""
LOOSE_END = 10 * MINUTE
"""For this long before a track begins and after it breaks off, the vessel is still near its end."""
LOOSE_KN = 20
COVERAGE_METRES = 20_000
"""A vessel that is tracked this close shows that AIS was being received."""
LOOK = MINUTE
"""What one sensor sees within this time is one look, in however many scenes."""
REPEAT_METRES = {"viirs": 350, "sar": 100, "optical": 50}
"""Two files or scenes that have a detection this close, in one look, have the same one."""

FURTHEST_METRES = MATCH_METRES + METRES_PER_NM / HOUR * max(
    DRIFT_KN * LONGEST_STEP / 2, LOOSE_KN * LOOSE_END
)
"""The furthest that a vessel can be from a detection, and still bear on its verdict."""

LABEL = Text("satellite detection", "detección por satélite")
RULES = {
    "matched": Text(
        "Matched: this vessel's track, interpolated to the time of the image, lies within {:,} m of"
        " the detection, plus {} kn for the time to its nearest position. A vessel matches at most"
        " one detection of an image. In a crowd, it may be the wrong one.",
        "Con coincidencia: la trayectoria de este buque, interpolada a la hora de la imagen, queda"
        " a menos de {:,} m de la detección, más {} kn por el tiempo hasta su posición más cercana."
        " Un buque coincide con una sola detección por imagen. Entre muchos, puede ser otro.",
        "detection_matched",
    ).format(MATCH_METRES, DRIFT_KN),
    "unmatched": Text(
        "Unmatched: AIS was being received within {} km at the time of the image, and no vessel's"
        " track fits the detection. It does not show that AIS was switched off, or was required.",
        "Sin coincidencia: se recibía AIS a menos de {} km a la hora de la imagen, y ninguna"
        " trayectoria encaja con la detección. No demuestra que el AIS estuviera apagado ni que"
        " fuera obligatorio.",
        "detection_unmatched",
    ).format(COVERAGE_METRES // 1000),
    "unknown": Text(
        "Unknown: the AIS data cannot tell. No vessel was being tracked within {} km, a feed was"
        " down, a track begins or breaks off nearby, or the provider matched the detection to AIS"
        " that is not here.",
        "Sin determinar: los datos AIS no permiten saberlo. No se seguía a ningún buque a menos de"
        " {} km, un flujo de datos estaba caído, una trayectoria empieza o se corta cerca, o el"
        " proveedor asoció la detección a datos AIS que no están aquí.",
        "detection_unknown",
    ).format(COVERAGE_METRES // 1000),
}
