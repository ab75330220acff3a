{{- /* Helm installs crds/ and never upgrades it. This job upgrades the CRDs, and its permissions are deleted when it ends. */}}
{{- if .Values.crds.upgrade }}
{{- $name := print (include "mothership.name" .) "-crds" }}
{{- $clusterWide := include "mothership.shortName" (printf "%s:%s" .Release.Namespace $name) }}
{{- $labels := printf "%s\napp.kubernetes.io/component: crds" (include "mothership.labels" .) }}
{{- $hook := dict
  "helm.sh/hook" "pre-install,pre-upgrade"
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed"
}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote $clusterWide }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [agentprofiles.mothership.dev, sessionsandboxes.mothership.dev]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote $clusterWide }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ quote $clusterWide }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
{{- with .Values.registry.credentials }}
---
# The release's own pull secret is created only after this job.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
type: kubernetes.io/dockerconfigjson
data:
  .dockerconfigjson: {{ b64enc . | quote }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 2
  template:
    metadata:
      {{- include "mothership.podMetadata" (dict "values" .Values.jobs "labels" $labels) | nindent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- include "mothership.podSecurity" . | nindent 6 }}
      {{- with include "mothership.placement" (dict "root" . "values" .Values.jobs "labels" $labels "pullSecret" $name) }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: crds
          image: {{ include "mothership.brokerImage" . | quote }}
          command: [python, -m, mothership.jobs.crds]
          resources:
            {{- toYaml .Values.jobs.resources | nindent 12 }}
          {{- include "mothership.containerSecurity" . | nindent 10 }}
{{- end }}
