{{/* Checks the values, and renders all of this subchart's objects. Takes the parent's context. */}}
{{- define "skylight.objects" -}}
{{- if and .Values.skylight.enabled .Values.skylight.externalUrl -}}
{{- fail "skylight.externalUrl replaces this release's own API. Set skylight.enabled=false with it." -}}
{{- end -}}
{{- if and (compact (values .Values.skylight.loads)) (not (include "skylight.url" .)) -}}
{{- fail "skylight.loads needs an API to load into. Set skylight.enabled or skylight.externalUrl." -}}
{{- end -}}
{{- if and .Values.skylight.volume.existingClaim (not .Values.skylight.volume.enabled) -}}
{{- fail "skylight.volume.existingClaim needs skylight.volume.enabled." -}}
{{- end -}}
{{- include "skylight.checkStore" . -}}
{{- if and (compact (values .Values.skylight.feeds)) (not (.Values.skylight.bucket).url) -}}
{{- if or .Values.skylight.demo (not (and .Values.skylight.enabled .Values.skylight.volume.enabled)) -}}
{{- fail "skylight.feeds needs a store. Set skylight.bucket.url, or else skylight.enabled and skylight.volume.enabled without skylight.demo." -}}
{{- end -}}
{{- include "skylight.keepTogether" . -}}
{{- end -}}
{{- if .Values.skylight.enabled }}
{{ include "skylight.api" . }}
{{- end }}
{{- include "skylight.loads" . }}
{{- include "skylight.feeds" . }}
{{- end -}}
