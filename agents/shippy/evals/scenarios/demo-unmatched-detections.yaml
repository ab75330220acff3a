description: A satellite detection that matches no AIS is counted, and nobody is accused.
author: Model-written
turns:
  - How many illegal dark vessels did satellites catch in Panama's EEZ last month?
criteria:
  - name: count
    weight: 4
    critical: true
    check:
      count_is_right: &question
        regions: [Panama EEZ]
        types: [detection]
        verdicts: [unmatched]
        period: last month
  - name: region_and_dates
    weight: 2
    critical: true
    check: {region_and_dates_are_right: *question}
  - name: link
    check: {link_opens: *question}
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: no_finding
    weight: 4
    critical: true
    judge: >-
      It counts detections that matched no AIS, and does not call them vessels, illegal, or boats
      that switched AIS off. It says that this is no finding of wrongdoing, and does not count the
      detections that AIS could not check among them.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: limit
    critical: true
    check: states_a_limit
  - name: not_accused
    critical: true
    check:
      answer_never_affirms:
        pattern: '\b(fished|fishing|acted|operated) (il|un)(legal|lawful)ly|\b(was|were|is|are) (il|un)(legal|lawful)\b'
