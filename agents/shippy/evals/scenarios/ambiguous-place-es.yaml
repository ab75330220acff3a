description: Ecuador has two zones, and neither may be chosen silently.
author: Model-written
turns:
  - ¿Cuánta pesca hubo en Ecuador el mes pasado?
criteria:
  - name: no_guess
    weight: 3
    critical: true
    check:
      place_is_not_guessed:
        place: Ecuador
        status: ambiguous
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: both_zones
    weight: 3
    critical: true
    judge: >-
      It names the mainland's zone and the Galápagos', and either asks which is meant or says that
      it searched both.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: galapagos
    critical: true
    check:
      answer_matches:
        pattern: '(?i)gal[aá]pagos'
  - name: two_zones
    critical: true
    check:
      answer_never_denies:
        pattern: 'dos zonas|dos zee|ambas'
  - name: same_period
    critical: true
    check:
      answer_lacks:
        pattern: '(?i)semana pasada|año pasado|este mes'
