{{- define "skylight.upstream" -}}
# Written by `make generate`, from agents/shippy/profile.yaml. Do not edit it here.
name: skylight
methods:
- GET
- POST
- PUT
- DELETE
paths:
- /v1/events
- /v1/vessels
- /v1/regions
- /v1/tracks
- /v1/areas
- /v1/watchlists
- /v1/alerts
- /openapi.json
browserPaths:
- /v1/events
- /v1/vessels
- /v1/regions
- /v1/tracks
- /v1/areas
- /v1/watchlists
- /v1/alerts
- /v1/webhooks
- /v1/account
- /v1/version
{{- end -}}
