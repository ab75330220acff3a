{{/* The prefix of every object's name. It leaves room for the longest suffix. */}}
{{- define "mothership.name" -}}
{{- $name := ternary .Release.Name (printf "%s-mothership" .Release.Name) (contains "mothership" .Release.Name) -}}
{{- ternary $name .Release.Name (le (len $name) 53) -}}
{{- end -}}

{{/* Two releases may share a name or a namespace, so the default is made from both. */}}
{{- define "mothership.sandboxNamespace" -}}
{{- $default := printf "%s-sandboxes" (list .Release.Namespace .Release.Name | uniq | join "-") -}}
{{- .Values.sandboxes.namespace | default $default -}}
{{- end -}}

{{/* Shortens a name to the 52 characters that a CronJob allows. A hash keeps it distinct. */}}
{{- define "mothership.shortName" -}}
{{- if le (len .) 52 -}}
{{ . }}
{{- else -}}
{{ trunc 43 . }}-{{ sha256sum . | trunc 8 }}
{{- end -}}
{{- end -}}

{{- define "mothership.labels" -}}
app.kubernetes.io/name: mothership
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "mothership.brokerLabels" -}}
{{ include "mothership.labels" . }}
app.kubernetes.io/component: broker
{{- end -}}

{{- define "mothership.operatorLabels" -}}
{{ include "mothership.labels" . }}
app.kubernetes.io/component: operator
{{- end -}}

{{/* Empty unless the database is SQLite. */}}
{{- define "mothership.sqlite" -}}
{{- if not (or .Values.database.url .Values.database.existingSecret.name) }}true{{ end -}}
{{- end -}}

{{/* A pod's security context. A new volume is writable only with an fsGroup, but OpenShift sets its own. */}}
{{- define "mothership.podSecurity" -}}
{{- $group := .Values.fsGroup | default "auto" -}}
{{- if eq (toString $group) "auto" -}}
{{- $group = ternary "none" 10000 (.Capabilities.APIVersions.Has "security.openshift.io/v1") -}}
{{- end -}}
{{ include "mothership.readerPodSecurity" . }}
{{- if ne (toString $group) "none" }}
  fsGroup: {{ int64 $group }}
{{- end }}
{{- end -}}

{{/*
A pod's security context without fsGroup, which would change the group of every file on a user's
own volume. The uid comes from the image, unless the cluster assigns one.
*/}}
{{- define "mothership.readerPodSecurity" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- end -}}

{{- define "mothership.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end -}}

{{- define "mothership.claimSpec" -}}
accessModes: [ReadWriteOnce]
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests:
    storage: {{ .size | quote }}
{{- end -}}

{{/* Quotes a container's argument or variable, so that Kubernetes does not expand $(NAME) in it. */}}
{{- define "mothership.literal" -}}
{{ toString . | replace "$" "$$" | quote }}
{{- end -}}

{{/* A container's variables, from a dict. Those without a value are left out. */}}
{{- define "mothership.variables" -}}
{{- range $name, $value := . }}
{{- if $value }}
- name: {{ $name }}
  value: {{ include "mothership.literal" $value }}
{{- end }}
{{- end }}
{{- end -}}

{{/* One variable from the existing Secret if one is named, or else from the chart's own. */}}
{{- define "mothership.secretVariable" -}}
- name: {{ .variable }}
  valueFrom:
    secretKeyRef:
      name: {{ .existing.name | default .own | quote }}
      key: {{ .existing.key | quote }}
{{- end -}}

{{/* packageIndex.existingSecret, as JSON. An upgrade with --reuse-values may lack its defaults. */}}
{{- define "mothership.packageIndexSecret" -}}
{{- merge dict ((.Values.packageIndex).existingSecret | default dict) (dict "key" "package-index-url") | toJson -}}
{{- end -}}

{{/* The bucket's values, as JSON. An upgrade with --reuse-values may lack their defaults. */}}
{{- define "mothership.bucket" -}}
{{- merge (deepCopy (.Values.bucket | default dict)) (dict "existingSecret" (dict "key" "bucket-secret")) | toJson -}}
{{- end -}}

{{/* The name of the servers' PriorityClass, which is cluster-wide. Empty if there is none. */}}
{{- define "mothership.priorityClass" -}}
{{- if (.Values.priorityClass).create -}}
{{ include "mothership.shortName" (printf "%s-servers" (list .Release.Namespace .Release.Name | uniq | join "-")) }}
{{- end -}}
{{- end -}}
