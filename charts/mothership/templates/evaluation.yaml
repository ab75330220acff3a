{{- with .Values.evaluation }}
{{- if .schedule }}
{{- if not (and .tokenUrl .existingSecret.name) }}
{{- fail "evaluation.schedule needs evaluation.tokenUrl and evaluation.existingSecret.name." }}
{{- end }}
{{- $name := include "mothership.name" $ }}
{{- $image := "" }}
{{- if .image }}
{{- $image = include "mothership.image" (list $ .image) }}
{{- else }}
{{- $image = include "skylight.image" $ }}
{{- end }}
{{- $labels := printf "%s\napp.kubernetes.io/component: evaluation" (include "mothership.labels" $) }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "mothership.shortName" (print $name "-evaluation") }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  schedule: {{ .schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A second try would spend the tokens again, and could hide a failure.
      backoffLimit: 0
      activeDeadlineSeconds: 14400
      template:
        metadata:
          {{- include "mothership.podMetadata" (dict "values" $.Values.jobs "labels" $labels) | nindent 10 }}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          {{- include "mothership.podSecurity" $ | nindent 10 }}
          {{- with include "mothership.placement" (dict "root" $ "values" $.Values.jobs "labels" $labels) }}{{ nindent 10 . }}{{ end }}
          {{- with include "mothership.trustInit" (list $ $image) }}{{ nindent 10 . }}{{ end }}
          containers:
            - name: evaluation
              image: {{ quote $image }}
              command: [mothership]
              args:
                {{- $url := printf "http://%s.%s.svc:8080" $name $.Release.Namespace }}
                {{- range concat (list "eval" "run" "--url" $url "--agent" .agent "--out" "/results") .args }}
                - {{ include "mothership.literal" . }}
                {{- end }}
              env:
                {{- include "mothership.variables" (dict
                  "MOTHERSHIP_EVAL_TOKEN_URL" .tokenUrl
                  "MOTHERSHIP_EVAL_TOKEN_PARAMETERS" (and .tokenParameters (toJson .tokenParameters))
                  "MOTHERSHIP_JUDGE_MODEL" .judgeModel
                  "MOTHERSHIP_JUDGE_URL" $.Values.model.url
                  "MOTHERSHIP_JUDGE_WORKSPACE_ID" $.Values.model.workspaceId
                ) | trim | nindent 16 }}
                {{- include "mothership.secretVariable" (dict "variable" "MOTHERSHIP_EVAL_CLIENTS" "existing" .existingSecret) | nindent 16 }}
                {{- if or $.Values.model.key $.Values.model.existingSecret.name }}
                {{- include "mothership.secretVariable" (dict "variable" "MOTHERSHIP_JUDGE_KEY" "existing" $.Values.model.existingSecret "own" (print $name "-model")) | nindent 16 }}
                {{- end }}
                {{- with include "mothership.moreVariables" (list $ $.Values.jobs) }}{{ trim . | nindent 16 }}{{ end }}
              resources:
                {{- toYaml $.Values.broker.resources | nindent 16 }}
              {{- include "mothership.containerSecurity" $ | nindent 14 }}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
                - {name: results, mountPath: /results}
                {{- with include "mothership.moreMounts" (list $ $.Values.jobs) }}{{ trim . | nindent 16 }}{{ end }}
          volumes:
            - name: tmp
              emptyDir: {}
            - name: results
              {{- toYaml (.volume | default (dict "emptyDir" dict)) | nindent 14 }}
            {{- with include "mothership.moreVolumes" (list $ $.Values.jobs) }}{{ trim . | nindent 12 }}{{ end }}
{{- end }}
{{- end }}
