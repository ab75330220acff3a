{{- /* The maritime API, from charts/skylight. */}}
{{- include "skylight.objects" . }}
