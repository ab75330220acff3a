{{- with include "mothership.priorityClass" . }}
# Sandboxes may use more memory than they reserve. Of the pods that do, a node that runs short evicts
# those with the lowest priority first.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ quote . }}
  labels:
    {{- include "mothership.labels" $ | nindent 4 }}
value: 1000000
preemptionPolicy: Never
description: Keeps Mothership's servers on a node that has to evict pods.
{{- end }}
