description: A vessel's port calls are counted, and the port is named.
author: Model-written
turns:
  - ¿Cuántas escalas en puerto hizo el buque con MMSI 351999101 la semana pasada, y dónde?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        mmsi: ["351999101"]
        types: [port_visit]
        period: last week
  - name: port
    weight: 3
    critical: true
    check:
      answer_affirms:
        pattern: 'armuelles'
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
