{{- $name := include "mothership.name" . }}
{{- $labels := include "mothership.labels" . | fromYaml }}
{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- toYaml (merge dict $labels (.labels | default dict)) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- toYaml $labels | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [broker, operator, skylight-feed]}
  podMetricsEndpoints:
    - port: metrics
      path: /metrics
      relabelings:
        - {sourceLabels: [__meta_kubernetes_namespace], targetLabel: namespace}
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance], targetLabel: release}
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: component}
{{- end }}
{{- end }}
{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
{{- $selector := printf "namespace=%q,release=%q" $.Release.Namespace $.Release.Name }}
{{- /* The file is parsed first, so the selector's quotes cannot end one of its strings. */}}
{{- $rules := $.Files.Get "files/alerts.yaml" | fromYaml | toJson }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- toYaml (merge dict $labels (.labels | default dict)) | nindent 4 }}
spec:
  {{- $rules | replace "RELEASE_SELECTOR" (replace "\"" "\\\"" $selector) | fromJson | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- toYaml (merge dict $labels (.labels | default dict)) | nindent 4 }}
data:
  mothership.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
