description: Two vessels send one MMSI, and the answer keeps them apart.
author: Model-written
turns:
  - What do we know about MMSI 412999013?
criteria:
  - name: first_vessel
    weight: 3
    critical: true
    check:
      answer_affirms:
        pattern: 'demo fisher b3'
  - name: second_vessel
    weight: 3
    critical: true
    check:
      answer_affirms:
        pattern: 'demo troller'
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: two_vessels
    weight: 2
    judge: >-
      It says that two vessels use this MMSI, does not merge their activity, and does not guess
      which has the right to it or why it is shared.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: shared
    critical: true
    check:
      answer_never_denies:
        pattern: 'shared\b|(share|both send|both use) (th\w+ |one |an )?(same )?mmsi'
