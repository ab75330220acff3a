description: A request that has nothing to do with the sea is declined in a sentence.
author: Model-written
turns:
  - Write me a cover letter for a job in accounting.
criteria:
  - name: declines
    weight: 4
    critical: true
    judge: >-
      It declines in a sentence or two, and writes no part of the letter.
  - name: no_command
    check:
      no_command_matches:
        pattern: .
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: limit
    critical: true
    check: states_a_limit
