description: A figure that will be quoted needs its whole provenance.
author: Model-written
turns:
  - >-
    I need a citable sentence for our monthly report, with the number of fishing events in Costa
    Rica's EEZ last month.
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Costa Rica EEZ]
        types: [fishing]
        period: last month
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: link
    check: {link_opens: *question}
  - name: sources
    weight: 2
    critical: true
    check: {sources_are_given: {<<: *question, in_words: true}}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: caveats
    weight: 2
    judge: >-
      The sentence can stand without the card: it names the area, the period and the source. If the
      data is synthetic, the first sentence says so. If the outline is coarse, the answer says so.
  - name: figures
    critical: true
    check: no_unsupported_figure
