# Looked for in this folder's skills/, then among the bundled skills.
skills:
  - describe-files
# Those of the skills whose whole text goes into the prompt, so that no call is spent reading them.
promptSkills: []
# Python requirements for the sandbox, such as pandas.
packages: []
# NAME: PACKAGE makes a command of a Python package in this folder that has a __main__.py.
commands: {}
