description: Two zones are searched as one, so an event on their border counts once.
author: Model-written
turns:
  - >-
    Give me one total of fishing events for the EEZs of Panama and Costa Rica together, for last
    month.
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Panama EEZ, Costa Rica EEZ]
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
