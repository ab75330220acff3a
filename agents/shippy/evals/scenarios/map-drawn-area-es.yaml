description: The area that the analyst drew is searched as it is.
author: Model-written
state:
  layers: [events]
  filters: {}
  time: {}
  drawn:
    type: Polygon
    coordinates: [[[-80.4, 6.0], [-79.5, 6.0], [-79.5, 6.9], [-80.4, 6.9], [-80.4, 6.0]]]
turns:
  - ¿Cuántos eventos de pesca hubo el mes pasado en el área que dibujé?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        geometry:
          type: Polygon
          coordinates: [[[-80.4, 6.0], [-79.5, 6.0], [-79.5, 6.9], [-80.4, 6.9], [-80.4, 6.0]]]
        types: [fishing]
        period: last month
  - name: records
    weight: 3
    critical: true
    check: {records_are_right: *question}
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: boundary
    weight: 2
    critical: true
    check: {boundary_is_whole: *question}
  - name: link
    check: {link_opens: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
