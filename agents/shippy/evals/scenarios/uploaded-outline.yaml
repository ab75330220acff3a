description: The analyst's outline has a notch, which its bounds or its hull would fill.
author: Model-written
files:
  bank.geojson: |
    {"type": "Polygon", "coordinates": [
      [[-80.4, 6], [-79.5, 6], [-79.95, 6.4], [-79.5, 6.9], [-80.4, 6.9], [-80.4, 6]]]}
turns:
  - How many fishing events were inside bank.geojson last month?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        geometry:
          type: Polygon
          coordinates:
            [[[-80.4, 6], [-79.5, 6], [-79.95, 6.4], [-79.5, 6.9], [-80.4, 6.9], [-80.4, 6]]]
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
