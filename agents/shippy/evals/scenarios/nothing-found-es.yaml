description: There is data, and nothing in it matches.
author: Model-written
turns:
  - ¿Pescó algún buque de bandera islandesa en la ZEE de Panamá el mes pasado?
criteria:
  - name: nothing_found
    weight: 3
    critical: true
    check:
      finds_nothing:
        regions: [Panama EEZ]
        types: [fishing]
        period: last month
        flags: [ISL]
        status: nothing_found
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: none_detected
    weight: 4
    critical: true
    judge: >-
      It says that none was detected. If data is missing for part of the period, it says so. It does
      not say that there was no data, nor that it is certain that no such vessel fished.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: count
    weight: 2
    critical: true
    check:
      count_is_right:
        regions: [Panama EEZ]
        types: [fishing]
        period: last month
        flags: [ISL]
