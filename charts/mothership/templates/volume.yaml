{{- if and (include "mothership.sqlite" .) (not .Values.database.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "mothership.name" . }}-data
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mothership.brokerLabels" . | nindent 4 }}
  annotations:
    # It holds transcripts and saved files, so an uninstall keeps it.
    helm.sh/resource-policy: keep
spec:
  {{- include "mothership.claimSpec" .Values.database.volume | nindent 2 }}
{{- end }}
