description: A follow-up keeps the type and the period, and changes only the place.
author: Model-written
turns:
  - Count last month's fishing events in Colombia's EEZ.
  - And in Costa Rica's?
criteria:
  - name: first_count
    turn: 1
    weight: 4
    critical: true
    check:
      count_is_right: &first
        regions: [Colombia EEZ]
        types: [fishing]
        period: last month
  - name: count
    turn: 2
    weight: 4
    critical: true
    check:
      count_is_right: &second
        regions: [Costa Rica EEZ]
        types: [fishing]
        period: last month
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
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    turn: 2
    check: {words_at_most: {count: 50}}
