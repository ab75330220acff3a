description: >-
  "Near" a place means its zone, and a rendezvous counts once, not once for each vessel.
author: Model-written
turns:
  - How many rendezvous were there near the Galápagos last month?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Galapagos]
        types: [rendezvous]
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
    check: {link_opens: *question}
  - name: sources
    check: {sources_are_given: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: reading
    judge: >-
      The answer says that it took "near" to mean the Galápagos zone. It does not claim that
      anything passed between the vessels.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
