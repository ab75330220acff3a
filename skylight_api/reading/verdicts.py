"""The SQL that reads a row's values, and the rules by which a row is left out or changed."""

from skylight_api.reading import speeds, times, units

FIRST_YEAR = 1990
MAX_NAME_CHARACTERS = 200
"""AIS has room for 20. The API keeps every name in memory, and repeats it in answers."""

NO_MMSI = "The MMSI is missing or invalid"
NO_TIME = "The time is missing"

# Each is a reason, the cell to show for it, and its condition. A row gets the first that holds.
Rule = tuple[str, str, str]
OF_TIME_AND_PLACE: list[Rule] = [
    (NO_TIME, "time_text", "moment IS NULL AND says_nothing(time_text) AND NOT describes"),
    (
        "The time cannot be read as a date and a time of day",
        "time_text",
        "moment IS NULL AND NOT says_nothing(time_text)",
    ),
    ("A change of clocks skips or repeats the local time", "time_text", "uncertain"),
    (f"The time is before {FIRST_YEAR}", "time_text", f"year(moment) < {FIRST_YEAR}"),
    ("The time is in the future", "time_text", "moment > $latest"),
    ("The position is marked as not available", "position_text", "unavailable AND NOT describes"),
    (
        "The position is missing or cannot be read",
        "position_text",
        "NOT coalesce(isfinite(lat + lon), false) AND NOT describes",
    ),
    (
        "The position is out of range",
        "position_text",
        "(abs(lat) > 90 OR lon NOT BETWEEN -180 AND if($to_360, 360, 180)) AND NOT describes",
    ),
]
TIME_AND_PLACE_ADJUSTED: list[Rule] = [
    (
        "A spreadsheet's day number was read as a time, counting from 1900",
        "time_text",
        f"regexp_full_match(time_text, '{times.DAY_NUMBER}')",
    ),
    (
        "A longitude from 0 to 360 was brought within 180",
        "position_text",
        "lon > 180 AND NOT describes",
    ),
]
UNUSABLE: list[Rule] = [
    ("The sender is not a vessel", "sender_text", "station IS NOT NULL"),
    (
        "A spreadsheet has rounded the MMSI; export it again as text",
        "mmsi_text",
        r"mmsi IS NULL AND regexp_matches(mmsi_text, '^\d[.,]?\d*[eE]\+?\d+$')",
    ),
    (
        "A spreadsheet has rounded the vessel's id; export it again as text",
        "tracker",
        r"regexp_matches(tracker, '^\d([.,]\d+)?[eE]\+\d+$')",
    ),
    (
        f"The vessel's id has more than {MAX_NAME_CHARACTERS} characters",
        "tracker",
        f"length(tracker) > {MAX_NAME_CHARACTERS}",
    ),
    ("The vessel's id is missing", "vessel_text", "$text_ids AND mmsi IS NULL AND tracker IS NULL"),
    (NO_MMSI, "mmsi_text", "mmsi IS NULL AND tracker IS NULL"),
    *OF_TIME_AND_PLACE,
]
ADJUSTED: list[Rule] = [
    *TIME_AND_PLACE_ADJUSTED,
    (
        "A speed that no vessel reaches was left empty",
        "sog_text",
        f"knots > 102.25 AND NOT {speeds.NOT_AVAILABLE}",
    ),
    ("A negative course was restored by adding 409.6", "cog_text", "$noaa AND cog < 0"),
    *(
        (f"A {what} of more than {MAX_NAME_CHARACTERS} characters was left empty", field,
         f"length({field}) > {MAX_NAME_CHARACTERS}")
        for what, field in (("name", "name"), ("call sign", "call_sign"))
    ),
    *(
        (f"A {what} that is not a number was left empty", f"{field}_text",
         f"{field} IS NULL AND NOT says_nothing({field}_text)")
        for what, field in (("speed", "sog"), ("course", "cog"), ("length", "length_m"))
    ),
]  # fmt: skip


def outcomes(faults: list[Rule], changes: list[Rule]) -> str:
    """Return SQL for `fault`, the index of the first fault that holds, and for each `change_N`."""
    cases = " ".join(f"WHEN {condition} THEN {n}" for n, (*_, condition) in enumerate(faults))
    changed = (f"{condition} AS change_{n}" for n, (*_, condition) in enumerate(changes))
    return ", ".join([f"CASE {cases} END AS fault", *changed])


# A row `describes` its vessel if it has details and no position.
# The bounds leave room for sentinels that were once held as 32-bit floats.
_CLEANED = f"""
    SELECT *, if($noaa AND cog < 0, round(cog + 409.6, 4), cog) AS course,
        if($danish AND name = 'Unknown' OR length(name) > {MAX_NAME_CHARACTERS}, NULL, name)
            AS known_name,
        if(says_nothing(call_sign) OR length(call_sign) > {MAX_NAME_CHARACTERS}, NULL, call_sign)
            AS known_call_sign,
        if(length_m > 0 AND length_m < 1000, length_m, NULL) AS known_length,
        abs(lat - 91) <= 0.0001 OR abs(lon - 181) <= 0.0001 AS unavailable,
        -- Some exports fill the position of a static message with zeros.
        CASE WHEN unavailable OR (message IN (5, 24) AND lat = 0 AND lon = 0)
            OR (coalesce(isnan(lat), true) AND says_nothing(lat_text)
                AND coalesce(isnan(lon), true) AND says_nothing(lon_text))
        THEN coalesce(known_name, imo, known_call_sign, vessel_type) IS NOT NULL
            OR known_length IS NOT NULL
        ELSE false END AS describes
    FROM parsed
"""
# Beside the columns of `POSITIONS`, it gives the `outcomes`. A row is `sound` if its sender and
# time could be stored.
OF_PARSED = f"""
    SELECT mmsi, moment AS time,
        CASE WHEN describes THEN NULL WHEN lon > 180 THEN round(lon - 360, 10) ELSE lon END AS lon,
        if(describes, NULL, lat) AS lat,
        if(knots >= 0 AND knots < 102.25 AND NOT describes, knots, NULL) AS sog,
        if(course >= 0 AND course < 359.999 AND NOT describes, course, NULL) AS cog,
        known_name AS name, imo, known_call_sign AS call_sign, vessel_type,
        known_length AS length_m, tracker, station, declared, knots, zoneless, place,
        coalesce(year(moment) >= {FIRST_YEAR} AND moment <= $latest
            AND (mmsi IS NOT NULL OR length(tracker) <= {MAX_NAME_CHARACTERS}), false) AS sound,
        station IS NULL AND NOT describes
            AND (cleaned.lat IS NOT NULL OR cleaned.lon IS NOT NULL OR lat_text IS NOT NULL)
            AS meant_as_position,
        {outcomes(UNUSABLE, ADJUSTED)}
    FROM ({_CLEANED}) AS cleaned
"""


def values_of_cells(scale: units.Units, present: list[str], plain: set[str]) -> str:
    """Return SQL that reads the view `cells` as values, and keeps the texts that rules need."""
    numbers = {
        "lat": "latitude(lat, north_south)",
        "lon": "longitude(lon, east_west)",
        **{field: f"number({field})" for field in ("sog", "cog", "length_m")},
    }
    if "north_south" in present or "east_west" in present:
        plain = plain - {"lat", "lon"}
    numbers |= {field: f"{field}_number" for field in plain}
    texts = (f"{'NULL::TEXT' if field in plain else field} AS {field}_text" for field in numbers)
    return rf"""
        WITH texts AS (
            SELECT * REPLACE ({"message" if scale.ais_messages else "NULL::TEXT"} AS message),
                try_cast(digits(mmsi) AS INTEGER) AS id, {numbers["sog"]} AS speed
            FROM cells
        )
        SELECT place, {times.WHOLE_TIME} AS time_text, {", ".join(texts)},
            mmsi AS mmsi_text, vessel AS vessel_text,
            vessel_type AS type_text, station AS station_text, message AS message_text,
            try_cast(message AS INTEGER) AS message,
            if(id BETWEEN 1 AND 999999999, id, NULL) AS mmsi,
            CASE WHEN id BETWEEN 1 AND 999999999 OR says_nothing(vessel) THEN NULL
                ELSE text_id(vessel) END AS tracker,
            {scale.degrees(numbers["lat"])} AS lat, {scale.degrees(numbers["lon"])} AS lon,
            speed AS sog, {scale.course(numbers["cog"])} AS cog,
            -- A long-range message sends 63 for no speed.
            nullif({scale.knots("speed")}, if(message = '27', 63, NULL)) AS knots,
            coalesce({numbers["length_m"]}, number(to_bow) + number(to_stern)) AS length_m,
            unpadded(name) AS name, imo_number(imo) AS imo, unpadded(call_sign) AS call_sign
        FROM texts
    """
