{{- define "skylight.labels" -}}
{{ include "mothership.labels" . }}
app.kubernetes.io/component: skylight
{{- end -}}

{{- define "skylight.loadLabels" -}}
{{ include "mothership.labels" . }}
app.kubernetes.io/component: skylight-load
{{- end -}}

{{/* The maritime API's URL. Empty if there is no API. */}}
{{- define "skylight.url" -}}
{{- if .Values.skylight.enabled -}}
http://{{ include "mothership.name" . }}-skylight.{{ .Release.Namespace }}.svc:8080
{{- else -}}
{{ .Values.skylight.externalUrl }}
{{- end -}}
{{- end -}}

{{/*
The maritime image's full name. By default it is derived from the broker's, so that values which
choose a registry or a tag in `image` apply to both.
*/}}
{{- define "skylight.image" -}}
{{- $image := .Values.skylight.image -}}
{{- if not $image -}}
{{- $image = regexReplaceAll `(^|/)mothership-broker(:[^/@]+)?$` .Values.image "${1}mothership-skylight${2}" -}}
{{- if eq $image .Values.image -}}
{{- fail (printf "Set skylight.image. The maritime API has its own image, whose name cannot be derived from image=%s. `make images` builds it as mothership-skylight, and so does `docker build -f Dockerfile.broker --target skylight`." .Values.image) -}}
{{- end -}}
{{- end -}}
{{ include "mothership.image" (list . $image) }}
{{- end -}}

{{/* Adds the API to a profile's upstreams, in place. Takes root, and the profile's name and spec. */}}
{{- define "skylight.addUpstream" -}}
{{- $url := include "skylight.url" .root }}
{{- $upstreams := .spec.upstreams | default list }}
{{- $names := list }}
{{- range $upstreams }}{{ $names = append $names .name }}{{ end }}
{{- if and $url (has .name .root.Values.skylight.profiles) (not (has "skylight" $names)) }}
{{- $upstream := set (include "skylight.upstream" . | fromYaml) "url" $url }}
{{- $_ := set .spec "upstreams" (append $upstreams $upstream) }}
{{- end }}
{{- end -}}

{{/* The subchart's part of the parent's NOTES.txt. */}}
{{- define "skylight.notes" -}}
{{- if .Values.skylight.enabled }}
{{- if .Values.skylight.demo }}

The maritime API serves demo data, which includes synthetic ships.
{{- else }}

The maritime API has only the data that you load: see docs/operators/deployment.md.
{{- end }}
{{- if not (or .Values.skylight.volume.enabled (.Values.skylight.bucket).url) }}
It has no volume, so what is loaded or saved is lost with its pod.
{{- end }}
{{- end }}
{{- end -}}
