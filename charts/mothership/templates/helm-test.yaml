{{- /* Only the pod is a hook, because `helm test --logs` asks for the log of every hook. */}}
{{- $name := print (include "mothership.name" .) "-test" }}
{{- $sandboxes := include "mothership.sandboxNamespace" . }}
{{- $labels := printf "%s\napp.kubernetes.io/component: test" (include "mothership.labels" .) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: test
  namespace: {{ $sandboxes }}
  labels:
    {{- $labels | nindent 4 }}
rules:
  - apiGroups: [mothership.dev]
    resources: [agentprofiles]
    verbs: [list]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    verbs: [create]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    resourceNames: [helm-test]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: test
  namespace: {{ $sandboxes }}
  labels:
    {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: test
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  {{- $hook := dict
    "helm.sh/hook" "test"
    "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed"
    "helm.sh/hook-output-log-policy" "hook-succeeded,hook-failed"
  }}
  {{- include "mothership.podMetadata" (dict "values" .Values.jobs "labels" $labels "annotations" (toYaml $hook)) | nindent 2 }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ $name }}
  {{- include "mothership.podSecurity" . | nindent 2 }}
  {{- with include "mothership.placement" (dict "root" . "values" .Values.jobs "labels" $labels) }}{{ nindent 2 . }}{{ end }}
  containers:
    - name: test
      image: {{ include "mothership.brokerImage" . | quote }}
      command: [python, -m, mothership.jobs.isolation]
      env:
        {{- include "mothership.variables" (dict
          "MOTHERSHIP_SANDBOX_NAMESPACE" $sandboxes
          "MOTHERSHIP_REQUIRE_EVALUATION" .Values.evaluation.required
        ) | trim | nindent 8 }}
      resources:
        {{- toYaml .Values.jobs.resources | nindent 8 }}
      {{- include "mothership.containerSecurity" . | nindent 6 }}
