{{/* An image's full name. Takes the root and the name as the values give it. */}}
{{- define "mothership.image" -}}
{{- $address := (first .).Values.registry.address | trimSuffix "/" -}}
{{- if and $address (not (contains "/" (last .))) }}{{ $address }}/{{ end }}{{ last . }}
{{- end -}}

{{- define "mothership.brokerImage" -}}
{{ include "mothership.image" (list . .Values.image) }}
{{- end -}}

{{/* The pull secrets' names, as JSON. Takes the root and the name of the Secret that the chart creates. */}}
{{- define "mothership.pullSecrets" -}}
{{- $registry := (first .).Values.registry -}}
{{- toJson (ternary (append $registry.existingSecrets (last .)) $registry.existingSecrets (not (empty $registry.credentials))) -}}
{{- end -}}

{{/* The dot keeps this name from clashing with a sandbox's Secret. */}}
{{- define "mothership.pullSecretName" -}}
{{ include "mothership.name" . }}.registry
{{- end -}}

{{/* A component's scheduling, as JSON. A spread constraint selects its own pods by default. */}}
{{- define "mothership.scheduling" -}}
{{- $fields := dict -}}
{{- range $field, $value := deepCopy (.values.scheduling | default dict) }}
{{- if $value }}{{ $_ := set $fields $field $value }}{{ end }}
{{- end }}
{{- range $constraint := $fields.topologySpreadConstraints }}
{{- if not $constraint.labelSelector }}
{{- $_ := set $constraint "labelSelector" (dict "matchLabels" (fromYaml $.labels)) }}
{{- end }}
{{- end }}
{{- toJson $fields -}}
{{- end -}}

{{/*
Where a pod runs, and how it gets its image. Takes root, the component's values and labels, and
`server` for a pod that gets the chart's PriorityClass.
*/}}
{{- define "mothership.placement" -}}
{{- $fields := include "mothership.scheduling" . | fromJson -}}
{{- with and .server (include "mothership.priorityClass" .root) }}
{{- $fields = merge $fields (dict "priorityClassName" .) }}
{{- end }}
{{- $own := .pullSecret | default (include "mothership.pullSecretName" .root) -}}
{{- range include "mothership.pullSecrets" (list .root $own) | fromJsonArray }}
{{- $_ := set $fields "imagePullSecrets" (append ($fields.imagePullSecrets | default list) (dict "name" .)) }}
{{- end }}
{{- with $fields }}{{ toYaml . }}{{ end }}
{{- end -}}

{{/* The volume with the private CA. Empty if there is none. */}}
{{- define "mothership.privateCa" -}}
{{- with .Values.privateCa }}
{{- if .existingSecret.name -}}
secret:
  secretName: {{ .existingSecret.name | quote }}
  items: [{key: {{ .existingSecret.key | quote }}, path: ca.crt}]
{{- else if or .existingConfigMap.name .certificates -}}
configMap:
  name: {{ .existingConfigMap.name | default (print (include "mothership.name" $) "-ca") | quote }}
  items: [{key: {{ .existingConfigMap.key | quote }}, path: ca.crt}]
{{- end }}
{{- end }}
{{- end -}}

{{/* The init container that adds the private CA to the public roots. Takes the root and an image. */}}
{{- define "mothership.trustInit" -}}
{{- $root := first . -}}
{{- if include "mothership.privateCa" $root -}}
initContainers:
  - name: trust
    image: {{ last . | quote }}
    command: [python, -m, mothership.jobs.trust, /private-ca/ca.crt, /etc/mothership/trust/ca.crt]
    resources:
      {{- toYaml $root.Values.jobs.resources | nindent 6 }}
    {{- include "mothership.containerSecurity" $root | nindent 4 }}
    volumeMounts:
      - {name: private-ca, mountPath: /private-ca}
      - {name: trust, mountPath: /etc/mothership/trust}
{{- end }}
{{- end -}}

{{/*
The next three add the private CA and a component's `extra` values to the end of a list of
variables, mounts or volumes. Each takes the root and the component's values.
*/}}
{{- define "mothership.moreVariables" -}}
{{- if include "mothership.privateCa" (first .) }}
- {name: SSL_CERT_FILE, value: /etc/mothership/trust/ca.crt}
- {name: PGSSLROOTCERT, value: /etc/mothership/trust/ca.crt}
{{- end }}
{{- with (last .).extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "mothership.moreMounts" -}}
{{- if include "mothership.privateCa" (first .) }}
- {name: trust, mountPath: /etc/mothership/trust, readOnly: true}
{{- end }}
{{- with (last .).extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "mothership.moreVolumes" -}}
{{- with include "mothership.privateCa" (first .) }}
- name: trust
  emptyDir: {}
- name: private-ca
  {{- . | nindent 2 }}
{{- end }}
{{- with (last .).extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/*
A pod's labels and annotations. Takes the component's values, and as YAML the chart's own labels
and any annotations, which take precedence.
*/}}
{{- define "mothership.podMetadata" -}}
labels:
  {{- toYaml (merge (fromYaml .labels) (.values.podLabels | default dict)) | nindent 2 }}
{{- with merge (fromYaml (.annotations | default "")) (.values.podAnnotations | default dict) }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* A Deployment's pod annotations. Without the first, an emptyDir would block a node's scale-down. */}}
{{- define "mothership.podAnnotations" -}}
cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp,trust
{{- with .Values.privateCa.certificates }}
checksum/private-ca: {{ sha256sum . | quote }}
{{- end }}
{{- end -}}

{{/* A Deployment's disruption budget, if it has one. Takes root, and its name, values and labels. */}}
{{- define "mothership.disruptionBudget" -}}
{{- with .values.disruptionBudget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $.name }}
  namespace: {{ $.root.Release.Namespace | quote }}
  labels:
    {{- $.labels | nindent 4 }}
spec:
  {{- /* Helm merges a minAvailable with the default maxUnavailable, and only one is allowed. */}}
  {{- toYaml (pick . "minAvailable" | default .) | nindent 2 }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $.labels | nindent 6 }}
{{- end }}
{{- end -}}
