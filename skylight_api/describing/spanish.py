"""Translates the API's warnings into Spanish, for the card.

A warning is finished English text by the time that it gets here, so it is matched against the
patterns below. One that matches none stays in English.
"""

import re

from mothership.receipts import MAX_SENTENCE_CHARS
from skylight_api import regions
from skylight_api.answering import answers, caveats, grounds, links, profiles, selecting
from skylight_api.describing.drafts import Text
from skylight_api.identities import cautions
from skylight_api.live import source as live
from skylight_api.store import coverage, judging

_SILENCES = (
    "Un silencio de {} h o más forma parte de una visita solo si empieza y termina en el área y"
    " dura como máximo {} h."
)


def _with_any_numbers(text: str) -> str:
    """Make a pattern of a text that states a rule's thresholds, so that it follows the rule."""
    return re.sub(r"(?<=[ (])\d[\d.]*(?<!\.)", "{}", text)


# The first pattern that matches is used. What stands for a `{}` is translated in its turn.
PATTERNS = {
    # Coverage.
    f"{{}} {coverage.CAUTION}": "{} Por eso, un resultado vacío no significa que no pasara nada.",
    "No AIS data has been loaded.": "No se ha cargado ningún dato AIS.",
    "There is no AIS data for this area and period.": "No hay datos AIS de esta área y periodo.",
    "No such vessel is in the AIS data for this period.": (
        "Ese buque no aparece en los datos AIS de este periodo."
    ),
    "The only positions for this area and period are of buoys or stations.": (
        "Las únicas posiciones de esta área y periodo son de boyas o estaciones."
    ),
    "The only positions for this period are isolated ones, which show no track here.": (
        "Las únicas posiciones de este periodo están aisladas y no muestran aquí una trayectoria."
    ),
    "The period's data here starts only at {} UTC.": (
        "Aquí, los datos del periodo no empiezan hasta el {} UTC."
    ),
    "The period's data here ends at {} UTC.": "Aquí, los datos del periodo terminan el {} UTC.",
    "Only {} of the period's {} days have data here.": (
        "Aquí solo hay datos de {} de los {} días del periodo."
    ),
    "{} of the vessels asked for have no position in this period.": (
        "{} de los buques solicitados no tienen ninguna posición en este periodo."
    ),
    coverage.SPARSE: (
        "Solo se captaron posiciones en {} de las {} celdas de un grado que toca el área. Las demás"
        " pueden estar vacías o fuera de alcance."
    ),
    coverage.NOTES["gap"]: (
        "Un buque que no ha vuelto a captarse aún no tiene interrupción. Vea su última posición."
    ),
    _with_any_numbers(coverage.NOTES["fishing"]): (
        "En trayectorias etiquetadas, la pesca aparente tiene un F1 de {} a {} para barcos pequeños"
        " de nasas y dragas (de {} a {} con una posición cada {} h) y de {} para cerqueros. No se"
        " ha medido en arrastreros ni palangreros."
    ),
    coverage.PORT_CALLS: (
        "Una escala solo se detecta si el buque se captó en un puerto conocido o detenido junto a"
        " la costa. Se pierden las hechas con el AIS apagado, fuera de alcance, entre dos"
        " posiciones o en un fondeadero mar adentro. Que no haya escalas no significa que no tocara"
        " puerto."
    ),
    coverage.NO_PORT: (
        "En esta área no hay ningún puerto del World Port Index, y ningún buque se detuvo junto a"
        " la costa."
    ),
    coverage.UNLOADED: (
        "Algunos días no tienen ningún dato. Un silencio que pueda deberse a ellos no cuenta como"
        " interrupción, así que pueden faltar interrupciones."
    ),
    grounds.ONLY_THESE: (
        "Aparte de lo que muestran estos registros, esta área y periodo tienen muy pocas posiciones"
        " útiles para saber qué pasó."
    ),
    caveats.NOT_COVERED: "En estas regiones no podía hallarse nada, así que no tienen cero: {}. {}",
    caveats.PARTLY_COVERED: (
        "Los datos solo cubren parte de la búsqueda en: {}. Consulte cada una para ver por qué."
    ),
    caveats.ONLY_WITH_FINDINGS: (
        "En una región sin registro no se halló nada, o no había datos. Nómbrela para saberlo."
    ),
    # What the rules could judge.
    "No {} could be detected: {}. {}": "No se pudo detectar {}: {}. {}",
    "No {} could be detected: {}.": "No se pudo detectar {}: {}.",
    "The rule for {} could not judge every vessel: {}.": (
        "La regla de {} no pudo evaluar todos los buques: {}."
    ),
    judging.UNTYPED: (
        "{} de los {} buques de estos datos no declaran su tipo. En ellos no se puede detectar"
        " pesca aparente."
    ),
    judging.INSHORE: (
        "Cerca de la costa, un tramo recto desde o hacia una parada o un puerto se toma por la"
        " salida o la entrada, así que no se detecta la pesca en él."
    ),
    # Events and visits.
    answers.SYNTHETIC: (
        "Esto se basa en datos SINTÉTICOS de demostración. Lo marcado como sintético es inventado."
    ),
    caveats.APPARENT: "La pesca se infiere del movimiento, así que solo es pesca aparente.",
    caveats.INFERRED: (
        "{} que no enviaron ninguna posición en el área y se sitúan en ella por una línea recta"
        " entre dos posiciones: {}. Se marcan como inferidos y pudieron ir por otro camino."
    ),
    caveats.INFERRED_IN_REGIONS: (
        "Algunos eventos se sitúan en una región solo por una línea recta entre dos posiciones. Se"
        " cuentan como inferidos."
    ),
    caveats.SILENT: (
        "Visitas que abarcan un silencio de {} h o más, con ambos extremos en el área: {}. Se"
        " marcan como inferidas. {} de las horas en el área caen en esos silencios, cuando el buque"
        " pudo salir y volver."
    ),
    _with_any_numbers(caveats.BROKEN): (
        "Visitas que empiezan o terminan con la trayectoria, sin que se viera la entrada o la"
        f" salida: {{}}. El buque pudo quedarse más tiempo. {_SILENCES}"
    ),
    _with_any_numbers(caveats.RESUMED): (
        "Veces que un buque se perdió en el área y volvió a captarse en ella: {}. Ese tiempo no"
        f" está en sus horas, y puede que no saliera entre las dos visitas. {_SILENCES}"
    ),
    caveats.REPEATED: (
        "Los grupos suman más que el total. Un encuentro cuenta entero para cada uno de sus dos"
        " buques o banderas, y una vez en el total."
    ),
    # Vessels and lists.
    "{} different vessels fit that name or number.": (
        "{} buques distintos coinciden con ese nombre o número."
    ),
    cautions.SHARED: (
        "{} buques comparten el {}: {}. Sus trayectorias se separaron por posición y nombre, y"
        " pueden confundirse donde pasan cerca."
    ),
    cautions.REASSIGNED: "El {} ha pertenecido a {} buques sucesivamente: {}.",
    cautions.MORE: "En esta búsqueda hay {} MMSI o ids más que usan varios buques.",
    cautions.STATION: (
        "{} es una boya de red, una baliza o una estación fija. No es un buque y no tiene eventos."
    ),
    selecting.LIKE_IMO: (
        "{} se buscó como MMSI, pero es un número OMI válido. Si lo es, busque con --imo o"
        " --vessel."
    ),
    selecting.ONLY_BY_IMO: (
        "{} de las entradas de {} solo tienen número OMI. No pueden coincidir con un buque que no"
        " lo haya enviado, como la mayoría de los barcos pequeños."
    ),
    selecting.EMPTY_LIST: "La lista de vigilancia {} está vacía.",
    # Places.
    answers.COARSE: (
        "El contorno de {} es poco preciso. Lo que esté a decenas de millas de su borde puede"
        " quedar incluido o excluido por error."
    ),
    "{} does not include: {}.": "{} no incluye: {}.",
    selecting.PROPOSED: "Solo propuesta, en todo o en parte; puede no haber normas en vigor: {}.",
    selecting.INLAND: "Figura como terrestre, y no como área marina protegida: {}.",
    selecting.OECM: "Figura como otra clase de área conservada (OMEC), no como área protegida: {}.",
    "{}." + selecting.DIRECTION: (
        "{}. Un rectángulo se lee en sentido antihorario. Para el otro lado, invierta sus esquinas."
    ),
    selecting.CROSSES.rstrip("."): "La geometría cruza los 180°: va {}",
    selecting.WIDE.rstrip("."): "La geometría va {}",
    "The geometry was repaired: {}.": "La geometría se reparó: {}.",
    links.TOO_LARGE: (
        "La geometría es demasiado grande para un enlace al mapa. Guárdela como área y busque en"
        " ella."
    ),
    "Similar names: {}.": "Nombres parecidos: {}.",
    "No boundaries have been loaded.": "No se ha cargado ningún límite.",
    "{}, with {} nm around it": "{}, con {} nm alrededor",
    "Within {} nm of longitude {}, latitude {}": "A menos de {} nm de la longitud {}, latitud {}",
    "The query's geometry": "La geometría de la consulta",
    regions.GIVEN: "Indicada en la consulta",
    # The live source.
    _with_any_numbers(live.EVENTS_NOTE): (
        "En Skylight, un evento está en el área si lo está su inicio o su fin. La pesca y los"
        " encuentros solo se hallan si empezaron como máximo {} días antes del periodo."
    ),
    live.TYPES_NOTE: (
        "Skylight no tiene merodeos, interrupciones ni escalas. El almacén local sí: --source"
        " local."
    ),
    live.LISTED_NOTE: (
        "A Skylight se le piden los MMSI de la lista, así que un número OMI de la lista no se halla"
        " bajo otro MMSI."
    ),
    live.SECOND_VESSEL_NOTE: (
        "Sin un área, Skylight solo halla un encuentro si este buque figura en primer lugar."
    ),
    live.UNREADABLE_NOTE: (
        "Eventos que Skylight dio en un formato ilegible: al menos {}. Se omiten, así que el"
        " recuento puede quedarse corto."
    ),
    live.UNREAD_STAYS_NOTE: (
        "Skylight tiene demasiadas visitas y rangos de velocidad anteriores para leerlos todos."
        " Pueden faltar los que empezaron hasta el {} y llegan al periodo, así que el recuento"
        " puede quedarse corto. Acote el área o indique los buques."
    ),
    live.IDS_NOTE: (
        "Los eventos de Skylight solo identifican un buque por MMSI, número OMI y nombre. Un"
        " indicativo, el id de un rastreador o un id con ~ no coincide con ninguno: use el MMSI o"
        " --source local."
    ),
    live.TRACKS_NOTE: (
        "En Skylight, una trayectoria solo tiene los extremos de cada tramo, sin velocidad ni"
        " rumbo. Las posiciones, las distancias y la presencia en un área son valores mínimos."
    ),
    _with_any_numbers(profiles.LIVE_NOTE): (
        "Skylight no tiene escalas, interrupciones ni merodeos, así que esas partes se desconocen."
        " Sin periodo, la última posición solo se busca en los últimos {} días."
    ),
    caveats.ENDS_INSIDE: (
        "Skylight solo da los dos extremos de un evento. Si ambos están en el área, todo su tiempo"
        " cuenta como dentro, así que las horas son un valor máximo."
    ),
    caveats.UNMEASURED: (
        "Eventos que, según Skylight, no empiezan y terminan en el área: {}. Se desconocen sus"
        " horas dentro de ella, y las de todo grupo que tenga alguno."
    ),
    "Skylight reaches back {} days.": "Skylight abarca los últimos {} días.",
    "Skylight lists only the first {} areas of your account.": (
        "Skylight solo muestra las primeras {} áreas de su cuenta."
    ),
    "Areas of your Skylight account that are left out for lack of a usable outline: {}.": (
        "Áreas de su cuenta de Skylight que se omiten por no tener un contorno útil: {}."
    ),
    "Stretches of track in or near the period that Skylight gives without a usable position or"
    " time: {}. Those positions are left out.": (
        "Tramos del periodo o cercanos a él que Skylight da sin posición u hora útil: {}. Esas"
        " posiciones se omiten."
    ),
    "Skylight gives no readable identity for MMSI {}. A filter on name, IMO number or type cannot"
    " match such a vessel.": (
        "Skylight no da una identidad legible para el MMSI {}. Un filtro por nombre, número OMI o"
        " tipo no puede coincidir con ese buque."
    ),
    "Events that are still going on: {}. Skylight has not seen the vessel leave, so they have no"
    " end, and their hours are counted as if it were still there.": (
        "Eventos aún en curso: {}. Skylight no ha visto salir al buque, así que no tienen fin y sus"
        " horas se cuentan como si siguiera allí."
    ),
    "Events for which Skylight gives no usable end: {}. They are counted, but their hours are"
    " unknown and are left out of any total.": (
        "Eventos de los que Skylight no da un fin útil: {}. Se cuentan, pero sus horas se"
        " desconocen y no entran en ningún total."
    ),
    "Events for which Skylight gives no starting position: {}. They are counted, but are not on the"
    " map.": (
        "Eventos de los que Skylight no da la posición inicial: {}. Se cuentan, pero no están en el"
        " mapa."
    ),
    "Events near the area for which Skylight gives no position: {}. They are left out, so the count"
    " may be too low.": (
        "Eventos cercanos al área de los que Skylight no da posición: {}. Se omiten, así que el"
        " recuento puede quedarse corto."
    ),
    "Of the detections, {} matched no AIS signal (`dark`) and {} matched one (`ais_correlated`)."
    " Dark does not show that AIS was switched off: many vessels need not carry it.": (
        "De las detecciones, {} no coincidieron con ninguna señal AIS y {} sí. Eso no demuestra que"
        " se apagara el AIS: muchos buques no están obligados a llevarlo."
    ),
    # Parts of the sentences above.
    "{}; {}": "{}; {}",
    "{} vessel has {}": "{} buque tiene {}",
    "{} vessels have {}": "{} buques tienen {}",
    judging.SINGLE: "una sola posición",
    judging.DOUBTED: "muy poca trayectoria al quitar las posiciones imposibles o dudosas",
    judging.FAR_APART + " (the limit is {})": "posiciones muy espaciadas (el límite es {})",
    judging.BRIEF + " (the rule needs {})": "una trayectoria muy corta (la regla exige {})",
    "under {} h": "menos de {} h",
    "no declared type": "el tipo sin declarar",
    "positions only {}, which the rule leaves out": "posiciones solo {}, que la regla excluye",
    "within {} nm of shore or {} km of a port": "a menos de {} nm de la costa o {} km de un puerto",
    "within {} km of a port": "a menos de {} km de un puerto",
    "within {} nm of shore": "a menos de {} nm de la costa",
    "from {} eastward to {}, {} wide{}": "de {} hacia el este hasta {}, con un ancho de {}{}",
    "one or more of the regions": "una o más de las regiones",
    "apparent fishing": "pesca aparente",
    "rendezvous": "encuentros",
    "loitering": "merodeo",
    "AIS gap": "interrupciones de AIS",
    "Events": "Eventos",
    "Vessels": "Buques",
}
_LITERALS = [(re.split(r"\{[^}]*\}", english), spanish) for english, spanish in PATTERNS.items()]
MAX_DEPTH = 12


def translated(english: str) -> Text:
    # A longer text is cut on the card, and its translation would be cut in another place.
    fits = len(english) <= MAX_SENTENCE_CHARS
    return Text(english, _translate(english, MAX_DEPTH) if fits else english)


def _translate(text: str, depth: int) -> str:
    for literals, spanish in _LITERALS if depth else ():
        parts = _between(literals, text)
        if parts is not None:
            return spanish.format(*(_translate(part, depth - 1) for part in parts))
    return text


def _between(literals: list[str], text: str) -> list[str] | None:
    """Return what lies between the literals, if the text is made of them in that order.

    A regular expression could be made to backtrack for long, by a name in the text.
    """
    if len(literals) == 1:
        return [] if text == literals[0] else None
    first, *middle, last = literals
    if not (text.startswith(first) and text[len(first) :].endswith(last)):
        return None
    parts, rest = [], text[len(first) : len(text) - len(last)]
    for literal in middle:
        part, found, rest = rest.partition(literal)
        if not found:
            return None
        parts.append(part)
    return [*parts, rest]
