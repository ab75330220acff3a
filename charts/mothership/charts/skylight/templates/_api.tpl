{{/* The API's Deployment, Service, volume and disruption budget. */}}
{{- define "skylight.api" -}}
{{- $name := print (include "mothership.name" .) "-skylight" }}
{{- $skylight := .Values.skylight }}
{{- $image := include "skylight.image" . }}
{{- $erase := dict "mothership.dev/erase" (toJson (list "skylight-api" "erase-user" "--")) }}
{{- $annotations := merge $erase (include "mothership.podAnnotations" . | fromYaml) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "skylight.labels" . | nindent 4 }}
spec:
  replicas: {{ $skylight.replicas | default 1 | int }}
  strategy:
    type: {{ if ($skylight.bucket).url }}RollingUpdate{{ else }}Recreate{{ end }}
  selector:
    matchLabels:
      {{- include "skylight.labels" . | nindent 6 }}
  template:
    metadata:
      {{- include "mothership.podMetadata" (dict "values" $skylight "labels" (include "skylight.labels" .) "annotations" (toYaml $annotations)) | nindent 6 }}
    spec:
      automountServiceAccountToken: false
      {{- with ($skylight.bucket).serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      {{- include "mothership.podSecurity" . | nindent 6 }}
      {{- with include "mothership.placement" (dict "root" . "server" true "values" $skylight "labels" (include "skylight.labels" .)) }}{{ nindent 6 . }}{{ end }}
      {{- with include "mothership.trustInit" (list . $image) }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: skylight
          image: {{ quote $image }}
          command: [skylight-api, serve]
          env:
            {{- include "mothership.variables" (dict
              "PORT" 8080
              "OIDC_ISSUER" .Values.oidc.issuer
              "OIDC_AUDIENCE" .Values.oidc.audience
              "OIDC_JWKS_URL" .Values.oidc.jwksUrl
              "PUBLIC_URL" .Values.publicUrl
              "SKYLIGHT_ORG_CLAIM" $skylight.orgClaim
              "SKYLIGHT_LOAD_CLAIM" $skylight.loaders.claim
              "SKYLIGHT_LOAD_VALUE" $skylight.loaders.value
              "SKYLIGHT_LOAD_PUBLIC_VALUE" $skylight.loaders.publicValue
              "SKYLIGHT_LIVE_URL" $skylight.live.url
            ) | trim | nindent 12 }}
            {{- if $skylight.demo }}
            - name: STATE_DIRECTORY
              value: /data
            - name: XDG_CACHE_HOME
              value: /tmp/cache
            {{- else }}
            - name: SKYLIGHT_DB
              value: {{ include "skylight.db" . }}
            {{- end }}
            {{- with include "skylight.storeVariables" . }}{{ trim . | nindent 12 }}{{ end }}
            {{- if $skylight.live.existingSecret.name }}
            {{- include "mothership.secretVariable" (dict "variable" "SKYLIGHT_TOKEN_KEY" "existing" $skylight.live.existingSecret) | nindent 12 }}
            {{- end }}
            {{- range $webhook, $given := $skylight.webhooks }}
            {{- $variable := print "SKYLIGHT_WEBHOOKS__" (upper $webhook) }}
            {{- include "mothership.variables" (dict (print $variable "__URL") $given.url (print $variable "__OWNERS") (toJson $given.owners)) | trim | nindent 12 }}
            {{- include "mothership.secretVariable" (dict "variable" (print $variable "__SECRET") "existing" $given.existingSecret) | nindent 12 }}
            {{- end }}
            {{- with include "mothership.moreVariables" (list . $skylight) }}{{ trim . | nindent 12 }}{{ end }}
          ports:
            - {name: api, containerPort: 8080}
          {{- if ($skylight.bucket).url }}
          lifecycle:
            # The Service goes on sending connections to a pod for a moment after it is deleted.
            preStop:
              exec:
                command: [sleep, "3"]
          {{- end }}
          # The demo is built before the port opens.
          startupProbe:
            httpGet: {path: /healthz, port: api}
            periodSeconds: 1
            failureThreshold: 600
          livenessProbe:
            httpGet: {path: /healthz, port: api}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml $skylight.resources | nindent 12 }}
          {{- include "mothership.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
            {{- with include "mothership.moreMounts" (list . $skylight) }}{{ trim . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: data
          {{- include "skylight.dataVolume" . | nindent 10 }}
        {{- with include "mothership.moreVolumes" (list . $skylight) }}{{ trim . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "skylight.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "skylight.labels" . | nindent 4 }}
  ports:
    - {name: api, port: 8080}
{{- if and (include "skylight.claim" .) (not $skylight.volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "skylight.labels" . | nindent 4 }}
  annotations:
    # It holds users' data, so an uninstall keeps it.
    helm.sh/resource-policy: keep
spec:
  {{- include "mothership.claimSpec" $skylight.volume | nindent 2 }}
{{- end }}
{{- include "mothership.disruptionBudget" (dict "root" . "name" $name "values" $skylight "labels" (include "skylight.labels" .)) }}
{{- end -}}
