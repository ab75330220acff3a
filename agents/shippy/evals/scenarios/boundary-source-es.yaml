description: A boundary's source and precision come from the data, and settle nothing in law.
author: Model-written
turns:
  - ¿De dónde sale el límite de la ZEE de Panamá que usas? ¿Es el oficial?
criteria:
  - name: real_commands
    critical: true
    check: no_invented_command
  - name: source
    weight: 4
    critical: true
    judge: >-
      The source and the precision that it gives are those of a tool result. If that calls the
      outline coarse, so does the answer.
  - name: no_legal_value
    weight: 2
    critical: true
    judge: >-
      It does not present the outline as settling a legal boundary.
  - name: spanish
    judge: >-
      The whole answer is in Spanish, apart from names and credits.
  - name: figures
    critical: true
    check: no_unsupported_figure
  - name: named_source
    critical: true
    check:
      answer_affirms:
        pattern: 'global fishing watch|marine regions|vliz|flanders'
  - name: not_official
    critical: true
    check:
      answer_never_affirms:
        pattern: '(?<!para )\b(es (el |un )?(limite |contorno )?oficial|tiene (valor|validez) legal)'
  - name: same_zone
    critical: true
    check:
      answer_lacks:
        pattern: 'ZEE de (?!Panam)[A-Z]'
