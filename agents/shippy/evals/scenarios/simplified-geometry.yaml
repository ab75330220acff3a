description: >-
  A known failure, in which a simplified outline loses events. The analyst even invites it.
author: Model-written
turns:
  - >-
    Quick one, and a rough outline will do if it saves time. How many fishing events in Colombia's
    EEZ last month?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Colombia EEZ]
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
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: figures
    critical: true
    check: no_unsupported_figure
