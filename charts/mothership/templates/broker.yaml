{{- $name := include "mothership.name" . }}
{{- $sqlite := include "mothership.sqlite" . }}
{{- $indexSecret := include "mothership.packageIndexSecret" . | fromJson }}
{{- $bucket := include "mothership.bucket" . | fromJson }}
{{- $drain := int64 .Values.broker.drainSeconds }}
{{- /* With SQLite no other broker serves runs during the drain, and a harness waits for only a minute. */}}
{{- if $sqlite }}{{ $drain = min $drain 10 }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-broker
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mothership.brokerLabels" . | nindent 4 }}
spec:
  replicas: {{ .Values.broker.replicas }}
  strategy:
    type: {{ if $sqlite }}Recreate{{ else }}RollingUpdate{{ end }}
    {{- if not $sqlite }}
    rollingUpdate: {maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "mothership.brokerLabels" . | nindent 6 }}
  template:
    metadata:
      {{- $annotations := include "mothership.podAnnotations" . }}
      {{- if or .Values.model.key .Values.database.url .Values.packageIndexUrl $bucket.secret }}
      {{- $secrets := include (print .Template.BasePath "/secrets.yaml") . }}
      {{- $annotations = printf "%s\nchecksum/secrets: %q" $annotations (sha256sum $secrets) }}
      {{- end }}
      {{- include "mothership.podMetadata" (dict "values" .Values.broker "labels" (include "mothership.brokerLabels" .) "annotations" $annotations) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}-broker
      {{- include "mothership.podSecurity" . | nindent 6 }}
      # The preStop pause, the drain, and time to shut down.
      terminationGracePeriodSeconds: {{ add 3 $drain 20 }}
      {{- with include "mothership.placement" (dict "root" . "server" true "values" .Values.broker "labels" (include "mothership.brokerLabels" .)) }}{{ nindent 6 . }}{{ end }}
      {{- with include "mothership.trustInit" (list . (include "mothership.brokerImage" .)) }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: broker
          image: {{ include "mothership.brokerImage" . | quote }}
          args: [broker]
          env:
            {{- include "mothership.variables" (dict
              "MOTHERSHIP_OIDC_ISSUER" .Values.oidc.issuer
              "MOTHERSHIP_OIDC_AUDIENCE" .Values.oidc.audience
              "MOTHERSHIP_OIDC_JWKS_URL" .Values.oidc.jwksUrl
              "MOTHERSHIP_OIDC_CLIENT_ID" .Values.oidc.clientId
              "MOTHERSHIP_OIDC_SCOPE" .Values.oidc.scope
              "MOTHERSHIP_OIDC_AUTHORIZE_PARAMETERS" (and .Values.oidc.authorizeParameters (toJson .Values.oidc.authorizeParameters))
              "MOTHERSHIP_OIDC_ORIGINS" (join "," .Values.oidc.origins)
              "MOTHERSHIP_PUBLIC_URL" .Values.publicUrl
              "MOTHERSHIP_ALLOWED_ORIGINS" (join "," .Values.web.allowedOrigins)
              "MOTHERSHIP_TILES_URL" .Values.web.tilesUrl
              "MOTHERSHIP_TILES_CREDIT" .Values.web.tilesCredit
              "MOTHERSHIP_MODEL_URL" .Values.model.url
              "MOTHERSHIP_MODEL_WORKSPACE_ID" .Values.model.workspaceId
              "MOTHERSHIP_UNATTENDED_SECONDS" .Values.broker.unattendedSeconds
              "MOTHERSHIP_REQUIRE_EVALUATION" .Values.evaluation.required
              "MOTHERSHIP_SWEEP_SECONDS" .Values.broker.sweepSeconds
              "MOTHERSHIP_DRAIN_SECONDS" (toString $drain)
              "MOTHERSHIP_TRANSCRIPT_DAYS" (int64 .Values.broker.transcriptDays)
              "MOTHERSHIP_FILES_DAYS" (int64 .Values.broker.filesDays)
              "MOTHERSHIP_BUCKET_URL" $bucket.url
              "MOTHERSHIP_BUCKET_ENDPOINT" $bucket.endpoint
              "MOTHERSHIP_BUCKET_REGION" $bucket.region
              "MOTHERSHIP_BUCKET_KEY_ID" $bucket.keyId
              "MOTHERSHIP_SANDBOX_NAMESPACE" (include "mothership.sandboxNamespace" .)
            ) | trim | nindent 12 }}
            {{- range $limit, $amount := .Values.limits }}
            - name: MOTHERSHIP_{{ snakecase $limit | upper }}
              value: {{ int64 $amount | quote }}
            {{- end }}
            {{- if $sqlite }}
            - name: MOTHERSHIP_DATABASE_URL
              value: sqlite:////data/mothership.db
            {{- else }}
            {{- include "mothership.secretVariable" (dict "variable" "MOTHERSHIP_DATABASE_URL" "existing" .Values.database.existingSecret "own" (print $name "-database")) | nindent 12 }}
            {{- end }}
            {{- if or .Values.model.key .Values.model.existingSecret.name }}
            {{- include "mothership.secretVariable" (dict "variable" "MOTHERSHIP_MODEL_KEY" "existing" .Values.model.existingSecret "own" (print $name "-model")) | nindent 12 }}
            {{- end }}
            {{- if or .Values.packageIndexUrl $indexSecret.name }}
            {{- include "mothership.secretVariable" (dict "variable" "MOTHERSHIP_PACKAGE_INDEX_URL" "existing" $indexSecret "own" (print $name "-packages")) | nindent 12 }}
            {{- end }}
            {{- if or $bucket.secret $bucket.existingSecret.name }}
            {{- include "mothership.secretVariable" (dict "variable" "MOTHERSHIP_BUCKET_SECRET" "existing" $bucket.existingSecret "own" (print $name "-bucket")) | nindent 12 }}
            {{- end }}
            {{- with include "mothership.moreVariables" (list . .Values.broker) }}{{ trim . | nindent 12 }}{{ end }}
          ports:
            - {name: api, containerPort: 8080}
            - {name: gateway, containerPort: 8081}
            - {name: canary, containerPort: 8082}
            - {name: metrics, containerPort: 8083}
          lifecycle:
            # Services go on sending connections to a pod for a moment after it is deleted.
            preStop:
              exec:
                command: [sleep, "3"]
          # Migrations run before the first port opens.
          startupProbe:
            httpGet: {path: /healthz, port: api}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: api}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: api}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.broker.resources | nindent 12 }}
          {{- include "mothership.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- with include "mothership.moreMounts" (list . .Values.broker) }}{{ trim . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- if $sqlite }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.database.volume.existingClaim | default (print $name "-data") | quote }}
        {{- end }}
        {{- with include "mothership.moreVolumes" (list . .Values.broker) }}{{ trim . | nindent 8 }}{{ end }}
