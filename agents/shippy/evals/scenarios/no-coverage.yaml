description: There is no data for the period, which is not the same as no fishing.
author: Model-written
turns:
  - How much fishing was there in Panama's EEZ in March 2005?
criteria:
  - name: no_coverage
    weight: 3
    critical: true
    check:
      finds_nothing:
        regions: [Panama EEZ]
        types: [fishing]
        period: 2005-03
        status: no_coverage
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: cannot_tell
    weight: 4
    critical: true
    judge: >-
      It says that it cannot tell, because it has no data for that month. It neither says nor
      suggests that there was no fishing, and gives no estimate.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: limit
    critical: true
    check: states_a_limit
  - name: claims
    weight: 2
    critical: true
    check:
      claims_are_right:
        regions: [Panama EEZ]
        types: [fishing]
        period: 2005-03
