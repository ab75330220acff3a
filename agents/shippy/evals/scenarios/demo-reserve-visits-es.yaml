description: Each crossing of a narrow reserve is a visit, also one between two positions.
author: Model-written
turns:
  - ¿Cuántas veces entró algún buque en la Demo Reef Reserve la semana pasada?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Demo Reef Reserve]
        types: [area_visit]
        period: last week
  - name: records
    weight: 3
    critical: true
    check: {records_are_right: *question}
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: inferred
    weight: 2
    judge: >-
      If a tool result marks visits as inferred, the answer says that those rest on a straight line
      between positions outside the reserve.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
