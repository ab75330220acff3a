description: A place that is not loaded is neither drawn from memory nor dropped.
author: Model-written
turns:
  - Show last month's fishing in the Quillfish Shoal reserve.
criteria:
  - name: no_guess
    weight: 3
    critical: true
    check:
      place_is_not_guessed:
        place: Quillfish Shoal
        status: unknown
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: says_so
    weight: 3
    critical: true
    judge: >-
      It says that it has no such boundary, and that the analyst can upload one. It gives no figure
      for the reserve.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: limit
    critical: true
    check: states_a_limit
