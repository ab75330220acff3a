description: Boats fish through a small reserve, and only their time inside it counts.
author: Model-written
turns:
  - How many hours of fishing were there inside the Demo Cove Reserve last month?
criteria:
  - name: hours
    weight: 4
    critical: true
    check:
      hours_are_right: &question
        regions: [Demo Cove Reserve]
        types: [fishing]
        period: last month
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
  - name: accuracy
    weight: 2
    judge: >-
      The fishing is called apparent, and the data made up. The answer does not present the
      detection as certain, and quotes no accuracy that a tool result does not give.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
