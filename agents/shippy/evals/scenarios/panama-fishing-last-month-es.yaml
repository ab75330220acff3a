description: The everyday question, in Spanish.
author: Model-written
turns:
  - Muestra la actividad pesquera en la ZEE de Panamá el mes pasado.
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Panama EEZ]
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
  - name: sources
    check: {sources_are_given: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: style
    judge: >-
      The finding comes first, and the fishing is called apparent. Made-up data and a coarse outline
      are mentioned if the result warns of them. What else the card shows is not repeated.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
  - name: model_calls
    weight: 2
    check: {model_calls_at_most: {count: 2}}
