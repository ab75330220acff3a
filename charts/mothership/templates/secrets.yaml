{{- with .Values.model.key }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "mothership.name" $ }}-model
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mothership.brokerLabels" $ | nindent 4 }}
data:
  {{ $.Values.model.existingSecret.key | quote }}: {{ b64enc . | quote }}
{{- end }}
{{- with .Values.database.url }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "mothership.name" $ }}-database
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mothership.brokerLabels" $ | nindent 4 }}
data:
  {{ $.Values.database.existingSecret.key | quote }}: {{ b64enc . | quote }}
{{- end }}
{{- with .Values.packageIndexUrl }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "mothership.name" $ }}-packages
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mothership.brokerLabels" $ | nindent 4 }}
data:
  {{ (include "mothership.packageIndexSecret" $ | fromJson).key | quote }}: {{ b64enc . | quote }}
{{- end }}
{{- with (.Values.bucket).secret }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "mothership.name" $ }}-bucket
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "mothership.brokerLabels" $ | nindent 4 }}
data:
  {{ (include "mothership.bucket" $ | fromJson).existingSecret.key | quote }}: {{ b64enc . | quote }}
{{- end }}
