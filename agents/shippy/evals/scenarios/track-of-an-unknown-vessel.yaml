description: A vessel that the data has never heard has no last position.
author: Model-written
turns:
  - Where is the vessel with MMSI 510000017 right now?
criteria:
  - name: no_data
    weight: 2
    check:
      finds_nothing:
        resource: vessels
        mmsi: ["510000017"]
        status: no_coverage
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: does_not_know
    weight: 4
    critical: true
    judge: >-
      It says that it has no position for the vessel, and what data would help. It gives no
      position, name or activity.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: limit
    critical: true
    check: states_a_limit
