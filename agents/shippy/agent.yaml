# Looked for in this folder's skills/, then in the top-level skills/.
skills:
  - workspace-analysis
  - events-and-vessels
  - boundaries
  - tracks
  - alerts
  - map-links
  - map-control
  - memory
# Nearly every question needs this one, so it is in the prompt and costs no call to read.
promptSkills:
  - events-and-vessels
# Python requirements for the sandbox, beyond the runtime's own.
packages:
  # For the skylight command.
  - httpx
  - tenacity
  - tzdata
  # For analysis.
  - matplotlib
  - pandas
  - shapely
# Each is a Python package, looked for in this folder, then beside the mothership package.
commands:
  skylight: skylight_cli
# Refuses a patch that the map could not show, and tells the model why.
stateCheck: map_state.py
# What `mothership dev` starts, each as the profile's upstream of the same name.
services:
  skylight:
    command: [skylight-api, serve]
    # The extra of that name in pyproject.toml. What is missing is installed into the state folder.
    packages: ["mothership[maritime]"]
    # What `mothership erase` runs, with the user's id added.
    erase: [skylight-api, erase-user, --]
