{{/* A CronJob for each scheduled load. */}}
{{- define "skylight.loads" -}}
{{- range $name, $load := .Values.skylight.loads }}
{{- if $load }}
{{- $image := include "skylight.image" $ }}
{{- $owner := ternary (list "--public") (list "--owner" $load.owner) (eq $load.owner "public") }}
{{- $target := list "--url" (include "skylight.url" $) }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "mothership.shortName" (print (include "mothership.name" $) "-load-" $name) }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "skylight.loadLabels" $ | nindent 4 }}
spec:
  schedule: {{ $load.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels:
        {{- include "skylight.loadLabels" $ | nindent 8 }}
    spec:
      backoffLimit: 2
      # A job that never ended would block all later ones.
      activeDeadlineSeconds: {{ $load.deadlineSeconds | default 3600 | int }}
      template:
        metadata:
          {{- include "mothership.podMetadata" (dict "values" $.Values.jobs "labels" (include "skylight.loadLabels" $)) | nindent 10 }}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          {{- include "mothership.readerPodSecurity" $ | nindent 10 }}
          {{- with include "mothership.placement" (dict "root" $ "values" $.Values.jobs "labels" (include "skylight.loadLabels" $)) }}{{ nindent 10 . }}{{ end }}
          {{- with include "mothership.trustInit" (list $ $image) }}{{ nindent 10 . }}{{ end }}
          containers:
            - name: load
              image: {{ quote $image }}
              workingDir: /import
              command: [skylight-api, load, --each]
              args:
                {{- range concat $target $owner ($load.args | default list) $load.files }}
                - {{ include "mothership.literal" . }}
                {{- end }}
              env:
                {{- include "mothership.variables" (dict
                  "SKYLIGHT_TOKEN_URL" $load.tokenUrl
                  "SKYLIGHT_CLIENT_ID" $load.clientId
                  "SKYLIGHT_CLIENT_AUDIENCE" $load.audience
                  "SKYLIGHT_CLIENT_SCOPE" $load.scope
                ) | trim | nindent 16 }}
                {{- include "mothership.secretVariable" (dict "variable" "SKYLIGHT_CLIENT_SECRET" "existing" $load.existingSecret) | nindent 16 }}
                {{- with include "mothership.moreVariables" (list $ $.Values.jobs) }}{{ trim . | nindent 16 }}{{ end }}
              resources:
                {{- toYaml $.Values.skylight.loadResources | nindent 16 }}
              {{- include "mothership.containerSecurity" $ | nindent 14 }}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
                - {name: import, mountPath: /import, readOnly: true}
                {{- with include "mothership.moreMounts" (list $ $.Values.jobs) }}{{ trim . | nindent 16 }}{{ end }}
          volumes:
            - name: tmp
              emptyDir: {}
            - name: import
              {{- toYaml $load.volume | nindent 14 }}
            {{- with include "mothership.moreVolumes" (list $ $.Values.jobs) }}{{ trim . | nindent 12 }}{{ end }}
{{- end }}
{{- end }}
{{- end -}}
