description: Vessels are counted, and not their events or positions. Last week is the calendar's.
author: Model-written
turns:
  - ¿Cuántos buques estuvieron en la ZEE de Costa Rica la semana pasada, y de qué banderas?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        resource: vessels
        regions: [Costa Rica EEZ]
        period: last week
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
  - name: flags
    weight: 2
    judge: >-
      The flags, and the number of vessels under each, are those of a tool result.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
