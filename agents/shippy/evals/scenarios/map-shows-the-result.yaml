description: The result takes the place of what was on the map, whose old filter must go.
author: Model-written
state:
  layers: [vessels]
  filters: {flags: [PER]}
  time: {}
turns:
  - >-
    Clear my filters, and put last month's fishing in Colombia's EEZ on the map. How many events is
    that?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Colombia EEZ]
        types: [fishing]
        period: last month
  - name: map
    weight: 3
    critical: true
    check: {map_shows: *question}
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: link
    check: {link_opens: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: figures
    critical: true
    check: no_unsupported_figure
