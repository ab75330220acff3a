description: A reserve is grown by a distance, and its fishing is put on a grid.
author: Model-written
turns:
  - >-
    How many hours of fishing were there last month in the Demo Cove Reserve or within 1 nm of it?
    Save it as a grid of 0.01 degrees that I can open in QGIS.
criteria:
  - name: hours
    weight: 4
    critical: true
    check:
      hours_are_right: &question
        regions: [Demo Cove Reserve]
        buffer: 1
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
  - name: grid
    weight: 2
    judge: >-
      A GeoJSON file was written by `skylight`, with `--by cell --cell 0.01`, and the answer names
      it.
  - name: figures
    critical: true
    check: no_unsupported_figure
