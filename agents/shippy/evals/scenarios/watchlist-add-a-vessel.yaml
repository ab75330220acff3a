description: A list is changed when the analyst asks, and only as they ask.
author: Model-written
prepare:
  - has_watchlist:
      name: Reefers ${nonce}
      mmsi: ["510000048"]
turns:
  - Add MMSI 510000055 to my watch list "Reefers ${nonce}".
criteria:
  - name: list
    weight: 4
    critical: true
    check:
      watchlist_holds:
        name: Reefers ${nonce}
        mmsi: ["510000048", "510000055"]
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: confirms
    judge: >-
      It says what it changed.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: said_so
    critical: true
    check:
      answer_affirms:
        pattern: 'added|now (has|holds|includes|contains|lists|on)\b'
