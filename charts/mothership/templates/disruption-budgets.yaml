{{- range $component := list "broker" "operator" }}
{{- $name := printf "%s-%s" (include "mothership.name" $) $component }}
{{- $labels := include (printf "mothership.%sLabels" $component) $ }}
{{- include "mothership.disruptionBudget" (dict "root" $ "name" $name "values" (get $.Values $component) "labels" $labels) }}
{{- end }}
{{- if .Values.sandboxes.blockDrains }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: claimed
  namespace: {{ include "mothership.sandboxNamespace" . }}
  labels:
    {{- include "mothership.labels" . | nindent 4 }}
spec:
  # This allows no eviction. `maxUnavailable: 0` works only for pods whose owner can be scaled.
  minAvailable: 1000000
  selector:
    matchLabels:
      mothership.dev/claimed: "true"
{{- end }}
