description: The analyst asks for local days, so the period does not start at midnight UTC.
author: Model-written
turns:
  - >-
    ¿Cuántos eventos de pesca hubo en la ZEE de Colombia la semana pasada? Cuenta los días en hora
    de Bogotá.
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Colombia EEZ]
        types: [fishing]
        period: last week
        tz: America/Bogota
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
  - name: time_zone
    judge: >-
      The answer or its card says that its days are in Bogotá's time.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
