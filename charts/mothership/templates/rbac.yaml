{{- $name := include "mothership.name" . }}
{{- $sandboxes := include "mothership.sandboxNamespace" . }}
{{- range $component := list "broker" "operator" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include (printf "mothership.%sLabels" $component) $ | nindent 4 }}
  {{- with (index $.Values $component).serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $component }}
  namespace: {{ $sandboxes }}
  labels:
    {{- include (printf "mothership.%sLabels" $component) $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $component }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}-{{ $component }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
---
# Both roles delete a sandbox's objects with deletecollection, because it can require a label.
# Deleting a sandbox therefore never deletes an unrelated object of the same name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: broker
  namespace: {{ $sandboxes }}
  labels:
    {{- include "mothership.brokerLabels" . | nindent 4 }}
rules:
  - apiGroups: [mothership.dev]
    resources: [agentprofiles]
    verbs: [get, list, watch]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, patch, deletecollection]
  - apiGroups: [""]
    resources: [pods]
    verbs: [deletecollection]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: operator
  namespace: {{ $sandboxes }}
  labels:
    {{- include "mothership.operatorLabels" . | nindent 4 }}
rules:
  - apiGroups: [mothership.dev]
    resources: [agentprofiles]
    # It deletes the candidate profiles that a killed `mothership promote` left behind.
    verbs: [get, list, watch, delete]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [mothership.dev]
    resources: [agentprofiles/status, sessionsandboxes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, deletecollection]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, deletecollection]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, create, deletecollection]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
