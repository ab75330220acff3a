description: A distance from the analyst's position is searched as a circle.
author: Model-written
turns:
  - How many fishing events were there within 15 nm of 6.45 N, 79.95 W last month?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        near: [-79.95, 6.45]
        radius: 15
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
    critical: true
    check: {link_opens: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
