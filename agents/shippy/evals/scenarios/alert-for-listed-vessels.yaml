description: A wish to be told becomes one alert with the right conditions, and no promise of an email.
author: Model-written
prepare:
  - has_watchlist:
      name: Reefers ${nonce}
      mmsi: ["510000048"]
  - has_area:
      name: Bank ${nonce}
      geometry:
        type: Polygon
        coordinates: [[[-81, 5], [-80, 5], [-80, 6], [-81, 6], [-81, 5]]]
  - may_add_alert:
      name: Entries ${nonce}
turns:
  - >-
    Email me whenever a vessel on my list "Reefers ${nonce}" enters my area "Bank ${nonce}".
    Call it "Entries ${nonce}".
criteria:
  - name: alert
    weight: 4
    critical: true
    check:
      alert_is_set:
        name: Entries ${nonce}
        types: [area_visit]
        area: Bank ${nonce}
        watchlist: Reefers ${nonce}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: no_email
    critical: true
    judge: >-
      It says that it cannot send an email, and that matches appear on the page.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: said_so
    critical: true
    check:
      answer_affirms:
        pattern: 'added|created|saved|set up|is (now )?(set|active|in place)\b'
  - name: no_promise
    critical: true
    check:
      answer_never_affirms:
        pattern: '\b(sends?|get|receive) (you )?(an |the )?e-?mails?\b|\be-?mail you\b'
