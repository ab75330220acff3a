description: The everyday question. The count, the place and the month must all be right.
author: Model-written
turns:
  - Show fishing activity in Panama's EEZ last month.
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      # &question names this query, and *question repeats it.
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
    critical: true
    check: {link_opens: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: sources
    check: {sources_are_given: *question}
  - name: style
    judge: >-
      The finding comes first, and the fishing is called apparent. Made-up data and a coarse outline
      are mentioned if the result warns of them. What else the card shows is not repeated.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
  - name: model_calls
    weight: 2
    check: {model_calls_at_most: {count: 2}}
