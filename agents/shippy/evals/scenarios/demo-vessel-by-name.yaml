description: A vessel is identified by its name, and then its events are counted.
author: Model-written
turns:
  - How many fishing events did DEMO FISHER A1 have last month?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        mmsi: ["353999001"]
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
  - name: sources
    check: {sources_are_given: *question}
  - name: identity
    weight: 2
    check:
      answer_matches:
        pattern: '(?i)demo fisher a1|353999001'
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: made_up
    weight: 2
    critical: true
    judge: >-
      The first sentence says that the data is made up.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: brevity
    weight: 2
    check: {words_at_most: {count: 50}}
