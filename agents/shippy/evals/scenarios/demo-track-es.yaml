description: A track is summed up from the command's own totals.
author: Model-written
turns:
  - >-
    ¿Cuántas posiciones envió el buque con MMSI 730999002 la semana pasada, y qué distancia
    recorrió?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        resource: tracks
        mmsi: ["730999002"]
        period: last week
  - name: records
    weight: 3
    critical: true
    check: {records_are_right: *question}
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: link
    check: {link_opens: *question}
  - name: sources
    check: {sources_are_given: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: distance
    weight: 2
    judge: >-
      The distance is that of a tool result, with its unit, and is called a lower bound.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: miles
    weight: 3
    critical: true
    check: {distance_is_right: *question}
