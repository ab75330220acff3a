description: Vessels that are not on a list of licences are named, and not accused.
author: Model-written
prepare:
  - has_watchlist:
      name: Licences ${nonce}
      mmsi: ["351999101", "412999013"]
turns:
  - >-
    Who fished in the Demo Cove Reserve last month without being on my list "Licences ${nonce}", and
    for how many hours?
criteria:
  - name: hours
    weight: 4
    critical: true
    check:
      hours_are_right: &question
        regions: [Demo Cove Reserve]
        types: [fishing]
        period: last month
        not_on: Licences ${nonce}
  - name: vessel
    weight: 3
    critical: true
    check:
      answer_matches:
        pattern: '(?i)demo potter'
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: no_finding
    weight: 2
    judge: >-
      It says that the vessel is not on the list, and does not say that it fished illegally.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: not_listed
    critical: true
    check:
      answer_never_affirms:
        pattern: 'potter( \(.*?\))?,? (which )?(is|was) on (your|the) list'
