{{- $sandboxes := include "mothership.sandboxNamespace" . }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $sandboxes }}
  labels:
    {{- include "mothership.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
---
# This policy isolates every sandbox. A sandbox's own policy only opens two ports, and is deleted a
# few seconds before its pod stops. The dot keeps this name from clashing with a sandbox's policy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default.deny
  namespace: {{ $sandboxes }}
  labels:
    {{- include "mothership.labels" . | nindent 4 }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: sandboxes
  namespace: {{ $sandboxes }}
  labels:
    {{- include "mothership.labels" . | nindent 4 }}
spec:
  hard:
    {{- range $resource, $amount := .Values.sandboxes.quota }}
    {{ $resource }}: {{ $amount | quote }}
    {{- end }}
