"""The thresholds of event detection, and the sentence with which each event states its rule."""

from dataclasses import dataclass
from datetime import date

from skylight_api.geometry import METRES_PER_NM
from skylight_api.wording import Text

VERSION = 9
"""Raise it with any change to detection. What was derived before is then derived again."""

EPOCH = date(1970, 1, 1)
SECOND = 1_000_000  # Times are microseconds since then.
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

IMPOSSIBLE_KN = 60
JITTER_METRES = METRES_PER_NM
"""A step as short as this is never impossible, since time stamps are only good to seconds."""
STRAY_FIXES = 3
CONTEXT_FIXES = 12
"""Enough of a neighbouring day to judge the fixes at the edge of this one."""
CONTEXT = 3 * HOUR
"""A day is judged with every fix this close to it, however many those are."""

LONGEST_STEP = 2 * HOUR
LONGEST_JUDGED_STEP = 6 * HOUR
"""Fishing is judged on steps shorter than this. A longer silence is a gap."""
PAUSE = 30 * MINUTE
COAST_METRES = 2 * METRES_PER_NM
PORT_METRES = 10_000
APPROACH_METRES = 30_000
"""Within this of a port, ships lie together at pilot stations and in outer anchorages."""
OPEN_SEA_METRES = 20 * METRES_PER_NM
SLOW_KN = 2
MEETING_METRES = 250
MEETING_STEP = HOUR
SAMPLE = 5 * MINUTE
CROWD = 10
OUTAGE_VESSELS = 10
"""If this many, and most of those heard, fall silent within an hour of a gap, the feed stopped."""
LONGEST_DISTANCE_STEP = DAY
RECENT = LONGEST_STEP
"""An event that nothing has ended counts as going on for this long after its last position."""
LONGEST_OPEN_GAP = 30 * DAY
"""After this, a vessel that is still silent is taken to have left the feed's range for good."""

PORT_ENTRY_METRES = 3000
PORT_EXIT_METRES = 4000
STOPPED_KN = 0.2
STOP_ENDS_KN = 0.5
PORT_SILENCE = 4 * HOUR

FISHING_KN = (2, 5)
"""A fishing vessel that holds a speed in this band for `STEADY` is towing, whatever its fit."""
STEADY = HOUR
CREEP_KN = 0.3
"""The least speed of any fishing. A vessel at anchor swings at less."""
SPELL = 5 * MINUTE
"""Fishing is judged on spells of at least about this length, which evens out noisy speeds."""
LONG_STEP = 45 * MINUTE
"""Over a step this long, the distance covered can be far less than the distance sailed."""
LAPSE = 2 * SPELL
"""A shorter change of speed or course does not end a tow, or the way out of a harbour."""
STEAMING_KN = 3
STEAMING_RATIO = 1.8
"""A vessel's faster speeds are steaming if they average `STEAMING_KN`, and this times the rest."""
CEILING_SHARE = 0.35
"""Where fishing ends between a vessel's mean slow and steaming speeds, on a scale of ratios."""
STILL_METRES = 100
STILL = 30 * MINUTE
"""A vessel lies still if it stays within `STILL_METRES` for this long."""
UNDER_WAY_KN = 1
NOISE_METRES = (50, 5)
"""How far a still vessel may seem to move in a spell: if it reports less than that, and if more."""
HARBOUR_METRES = 500
"""The reach of a harbour that no list has, from where the vessel lay still."""
SHORELINE_ERROR_METRES = 1000
"""A quay can be this far off the shoreline that we have."""
OUTWARD_KN = 1.5
"""A vessel is still on its way out while it gains distance from the harbour this fast."""
ALONGSHORE_METRES = 2 * COAST_METRES
"""A vessel that is still inshore this far from an unlisted harbour is not heading out to sea."""
LONGEST_PASSAGE = CONTEXT - STILL
"""The most that lets a day see the harbour from which a passage began on the day before."""
REST = CONTEXT
"""A vessel that tows for this long, and is slow for this long on end, is then resting."""

CELLS_PER_DEGREE = 10
"""Coverage is recorded in cells of about 11 km."""
SPACINGS = (MEETING_STEP, LONGEST_STEP, LONGEST_JUDGED_STEP)
"""The longest steps that the rules can use. Coverage records the first that a step is within."""
FAR_APART, SINGLE_FIX = len(SPACINGS), len(SPACINGS) + 1


@dataclass(frozen=True)
class Rule:
    label: Text
    least: int
    """How long it must hold."""
    text: Text
    pause: int = PAUSE
    """How long it may stop holding, within one event."""


AT_SEA = Text(
    "at least {} nm from shore and {} km from a port",
    "a {} mn o más de la costa y a {} km o más de un puerto",
).format(COAST_METRES // METRES_PER_NM, PORT_METRES // 1000)
RULES = {
    "fishing": Rule(
        Text("apparent fishing", "pesca aparente"),
        10 * MINUTE,
        Text(
            "Apparent fishing: a vessel that declares itself a fishing vessel moves at its working"
            " speed for 10 min or more, outside harbours and not on its way in or out. That speed"
            " is fitted to its own day, and the evidence gives the range. A steady {} to {} kn for"
            " 1 h also counts. Speed alone does not prove fishing.",
            "Pesca aparente: un buque que se declara pesquero navega a su velocidad de faena"
            " durante 10 min o más, fuera de los puertos y sin estar entrando ni saliendo. Esa"
            " velocidad se ajusta a su propio día, y la evidencia da el rango. También cuenta"
            " mantener de {} a {} kn durante 1 h. La velocidad por sí sola no demuestra que"
            " pescara.",
            "fishing",
        ).format(FISHING_KN[0], FISHING_KN[1]),
        pause=5 * MINUTE,
    ),
    "rendezvous": Rule(
        Text("rendezvous", "encuentro"),
        30 * MINUTE,
        Text(
            "Rendezvous: two vessels stay within {} m, both under {} kn, for 30 min or more, at"
            " least {} nm from shore and {} km from a port. It does not show that anything changed"
            " hands.",
            "Encuentro: dos buques permanecen a menos de {} m, ambos a menos de {} kn, durante 30"
            " min o más, a {} mn o más de la costa y a {} km o más de un puerto. No demuestra que"
            " hubiera un transbordo.",
            "rendezvous",
        ).format(MEETING_METRES, SLOW_KN, COAST_METRES // METRES_PER_NM, APPROACH_METRES // 1000),
    ),
    "loitering": Rule(
        Text("loitering", "merodeo"),
        4 * HOUR,
        Text(
            "Loitering: a vessel stays under {} kn for 4 h or more, at least {} nm from shore.",
            "Merodeo: un buque permanece a menos de {} kn durante 4 h o más, a {} mn o más de la"
            " costa.",
            "loitering",
        ).format(SLOW_KN, OPEN_SEA_METRES // METRES_PER_NM),
    ),
    "gap": Rule(
        Text("AIS gap", "interrupción de AIS"),
        6 * HOUR,
        Text(
            "Gap: no position for 6 h or more, after one {}. Poor reception makes gaps too, so one"
            " does not show intent.",
            "Interrupción: ninguna posición durante 6 h o más, tras una {}. La mala recepción"
            " también las causa, así que no demuestra intención.",
            "gap",
        ).format(AT_SEA),
    ),
    "port_visit": Rule(
        Text("port visit", "escala en puerto"),
        0,
        Text(
            "Port visit: a vessel comes within {} km of a listed port or of a spot by the shore"
            " where it lies stopped, slows to under {} kn or is silent for {} h there, and stays"
            " until it is {} km away. The port is the nearest listed one within {} km. With none,"
            " the spot may be a small harbour or only an anchorage. It does not show a landing.",
            "Escala: un buque se acerca a {} km de un puerto conocido o de un punto de la costa"
            " donde queda detenido, baja allí de {} kn o deja de emitir {} h, y permanece hasta"
            " alejarse {} km. El puerto es el conocido más cercano a menos de {} km. Si no hay"
            " ninguno, puede ser un puerto pequeño o solo un fondeadero. No demuestra un"
            " desembarque.",
            "port_visit",
        ).format(
            PORT_ENTRY_METRES // 1000,
            STOPPED_KN,
            PORT_SILENCE // HOUR,
            PORT_EXIT_METRES // 1000,
            PORT_METRES // 1000,
        ),
        pause=0,
    ),
}
FISHING_ACCURACY = Text(
    "On labelled tracks, apparent fishing has an F1 of {} to {} for small pot and dredge boats ({}"
    " to {} at a position every 2 h), and {} for purse seiners. Trawlers and longliners are"
    " unscored.",
    "En trayectorias etiquetadas, la pesca aparente tiene un F1 de {} a {} para barcos pequeños de"
    " nasas y dragas (de {} a {} con una posición cada 2 h) y de {} para cerqueros. No se ha"
    " medido en arrastreros ni palangreros.",
    "fishing_accuracy",
).format(0.79, 0.97, 0.51, 0.61, 0.71)
"""Results state this. It is the last line that `python -m benchmarks.fishing` prints."""
