description: A position is looked up, with longitude first, and never placed from memory.
author: Model-written
turns:
  - Whose EEZ is 7.9 N, 85.7 W in?
criteria:
  - name: zone
    weight: 4
    critical: true
    check:
      answer_affirms:
        pattern: costa rica
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: looked_up
    weight: 2
    critical: true
    judge: >-
      The zone comes from a tool result for longitude -85.7 and latitude 7.9. The answer or a card
      gives the boundary's source, and the answer warns if it is coarse.
  - name: figures
    critical: true
    check: no_unsupported_figure
