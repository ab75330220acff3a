{{- $name := include "mothership.name" . }}
{{- $sandboxLabels := "app.kubernetes.io/component: sandbox" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-operator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mothership.operatorLabels" . | nindent 4 }}
spec:
  # There is no leader election. Running sandboxes do not need the operator.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "mothership.operatorLabels" . | nindent 6 }}
  template:
    metadata:
      {{- include "mothership.podMetadata" (dict "values" .Values.operator "labels" (include "mothership.operatorLabels" .)) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}-operator
      {{- include "mothership.podSecurity" . | nindent 6 }}
      {{- with include "mothership.placement" (dict "root" . "server" true "values" .Values.operator "labels" (include "mothership.operatorLabels" .)) }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: operator
          image: {{ include "mothership.brokerImage" . | quote }}
          args: [operator]
          env:
            {{- include "mothership.variables" (dict
              "MOTHERSHIP_SANDBOX_NAMESPACE" (include "mothership.sandboxNamespace" .)
              "MOTHERSHIP_BROKER_NAMESPACE" .Release.Namespace
              "MOTHERSHIP_BROKER_LABELS" (include "mothership.brokerLabels" . | fromYaml | toJson)
              "MOTHERSHIP_GATEWAY_HOST" (printf "%s-gateway.%s.svc" $name .Release.Namespace)
              "MOTHERSHIP_ISOLATION_SECONDS" .Values.operator.isolationSeconds
              "MOTHERSHIP_REQUIRE_EVALUATION" .Values.evaluation.required
              "MOTHERSHIP_POOL_CEILING" (toString .Values.operator.poolCeiling)
              "MOTHERSHIP_SANDBOX_SCHEDULING" (include "mothership.scheduling" (dict "values" .Values.sandboxes "labels" $sandboxLabels))
              "MOTHERSHIP_SANDBOX_PULL_SECRETS" (include "mothership.pullSecrets" (list . (include "mothership.pullSecretName" .)))
              "MOTHERSHIP_SANDBOX_POD_LABELS" (and .Values.sandboxes.podLabels (toJson .Values.sandboxes.podLabels))
              "MOTHERSHIP_SANDBOX_POD_ANNOTATIONS" (and .Values.sandboxes.podAnnotations (toJson .Values.sandboxes.podAnnotations))
              "MOTHERSHIP_SANDBOX_RUN_AS_USER" (int64 .Values.sandboxes.runAsUser)
              "MOTHERSHIP_LABEL_CLAIMED_PODS" .Values.sandboxes.blockDrains
              "MOTHERSHIP_AUDIT_SECONDS" .Values.operator.auditSeconds
            ) | trim | nindent 12 }}
            {{- with .Values.operator.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: health, containerPort: 8080}
            - {name: metrics, containerPort: 8083}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.operator.resources | nindent 12 }}
          {{- include "mothership.containerSecurity" . | nindent 10 }}
          {{- with .Values.operator.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with .Values.operator.extraVolumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
