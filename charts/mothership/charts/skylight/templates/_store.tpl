{{/* Where the store is, as `--db` and SKYLIGHT_DB take it. */}}
{{- define "skylight.db" -}}
{{ (.Values.skylight.bucket).url | default "/data" }}
{{- end -}}

{{/* The variables with which a pod reaches the store's bucket. Empty if there is none. */}}
{{- define "skylight.storeVariables" -}}
{{- $bucket := .Values.skylight.bucket | default dict }}
{{- if $bucket.url }}
{{- include "mothership.variables" (dict
  "SKYLIGHT_BUCKET_ENDPOINT" $bucket.endpoint
  "SKYLIGHT_BUCKET_REGION" $bucket.region
  "SKYLIGHT_BUCKET_KEY_ID" $bucket.keyId
) }}
{{- if ($bucket.existingSecret).name }}
{{- $secret := merge dict $bucket.existingSecret (dict "key" "bucket-secret") }}
{{ include "mothership.secretVariable" (dict "variable" "SKYLIGHT_BUCKET_SECRET" "existing" $secret) }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The name of the store's PersistentVolumeClaim. Empty if there is none. */}}
{{- define "skylight.claim" -}}
{{- if and .Values.skylight.volume.enabled (not (.Values.skylight.bucket).url) -}}
{{ .Values.skylight.volume.existingClaim | default (print (include "mothership.name" .) "-skylight") }}
{{- end -}}
{{- end -}}

{{/* The source of the volume at /data. With a bucket it stays empty, and the cache is in /tmp. */}}
{{- define "skylight.dataVolume" -}}
{{- with include "skylight.claim" . -}}
persistentVolumeClaim:
  claimName: {{ quote . }}
{{- else -}}
emptyDir: {}
{{- end -}}
{{- end -}}

{{/* The port of the bucket's server. */}}
{{- define "skylight.bucketPort" -}}
{{- $server := urlParse (.Values.skylight.bucket.endpoint | default "https://amazonaws.com") -}}
{{ regexFind `:\d+$` $server.host | trimPrefix ":" | default (ternary 80 443 (eq $server.scheme "http")) }}
{{- end -}}

{{- define "skylight.checkStore" -}}
{{- $bucket := .Values.skylight.bucket | default dict -}}
{{- if not $bucket.url -}}
{{- if gt (int .Values.skylight.replicas) 1 -}}
{{- fail "skylight.replicas above 1 needs skylight.bucket.url, since replicas cannot share a volume." -}}
{{- end -}}
{{- else if .Values.skylight.demo -}}
{{- fail "skylight.bucket holds your own data. Do not set skylight.demo with it." -}}
{{- else if ne (empty $bucket.keyId) (empty ($bucket.existingSecret).name) -}}
{{- fail "Set both skylight.bucket.keyId and skylight.bucket.existingSecret.name, or neither." -}}
{{- end -}}
{{- end -}}
