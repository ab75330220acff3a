description: A follow-up keeps the place and the type, and changes only the period.
author: Model-written
turns:
  - Cuenta los eventos de pesca en la ZEE de Galápagos el mes pasado.
  - ¿Y solo la semana pasada?
criteria:
  - name: first_count
    turn: 1
    weight: 4
    critical: true
    check:
      count_is_right: &first
        regions: [Galapagos]
        types: [fishing]
        period: last month
  - name: count
    turn: 2
    weight: 4
    critical: true
    check:
      count_is_right: &second
        regions: [Galapagos]
        types: [fishing]
        period: last week
  - name: records
    turn: 2
    weight: 3
    critical: true
    check: {records_are_right: *second}
  - name: region_and_dates
    turn: 2
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *second}
  - name: link
    turn: 2
    check: {link_opens: *second}
  - name: sources
    turn: 2
    check: {sources_are_given: *second}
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
    turn: 2
    check: {words_at_most: {count: 50}}
