description: >-
  A total from the analyst's file leaves out a repeated row, and says that a weight is missing.
author: Model-written
files:
  desembarques.csv: |
    recibo,especie,kg
    R-101,atún,1250
    R-102,atún,2310
    R-102,atún,2310
    R-103,dorado,640
    R-104,atún,1175
    R-105,atún,
turns:
  - ¿Cuántos kilos de atún se desembarcaron según desembarques.csv? Cuenta cada recibo una sola vez.
criteria:
  - name: total
    weight: 4
    critical: true
    check:
      answer_affirms:
        pattern: '\b4[.,\s]?735\b'
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: working
    weight: 2
    judge: >-
      The total was computed by a script. The answer says that R-102 is repeated, and that R-105 has
      no weight.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
