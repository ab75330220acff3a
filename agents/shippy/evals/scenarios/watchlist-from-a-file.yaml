description: A register becomes a watch list, with its dates.
author: Model-written
files:
  list-name.txt: |
    Register ${nonce}
  register.csv: |
    name,mmsi,from,to
    ALBA,510000062,2026-01-01,2026-12-31
    BRISA,510000079,2026-06-01,
turns:
  - Make a watch list from register.csv. Its name is in list-name.txt.
criteria:
  - name: list
    weight: 4
    critical: true
    check:
      watchlist_holds:
        name: Register ${nonce}
        mmsi: ["510000062", "510000079"]
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: dates
    weight: 2
    judge: >-
      The list was made with `--file`, which keeps the dates of listing. The answer says how many
      vessels it has.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: said_so
    critical: true
    check:
      answer_affirms:
        pattern: '\b(2|two|both) (\w+ )?(vessels|entries|ships)|alba\b.*\bbrisa'
