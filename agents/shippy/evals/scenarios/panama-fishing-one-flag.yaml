description: A flag narrows the search, and is not mistaken for the place.
author: Model-written
turns:
  - How many fishing events did Chinese-flagged vessels have in Panama's EEZ last month?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Panama EEZ]
        types: [fishing]
        period: last month
        flags: [CHN]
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
