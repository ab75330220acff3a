{{/*
Adds an affinity to `skylight.scheduling`, in place, that keeps the API and the feeds on one node.
They share a volume, which only one node can mount.
*/}}
{{- define "skylight.keepTogether" -}}
{{- $components := dict "key" "app.kubernetes.io/component" "operator" "In" "values" (list "skylight" "skylight-feed") }}
{{- $selector := dict "matchLabels" (include "mothership.labels" . | fromYaml) "matchExpressions" (list $components) }}
{{- $term := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" $selector }}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
{{- $scheduling := deepCopy (.Values.skylight.scheduling | default dict) }}
{{- $terms := append (dig "affinity" "podAffinity" $required list $scheduling) $term }}
{{- $affinity := dict "affinity" (dict "podAffinity" (dict $required $terms)) }}
{{- $_ := set .Values.skylight "scheduling" (mergeOverwrite $scheduling $affinity) }}
{{- end -}}

{{/* A Deployment and a NetworkPolicy for each feed. */}}
{{- define "skylight.feeds" -}}
{{- $skylight := .Values.skylight }}
{{- range $key, $feed := $skylight.feeds }}
{{- if $feed }}
{{- $name := include "mothership.shortName" (print (include "mothership.name" $) "-feed-" $key) }}
{{- $labels := printf "%s\napp.kubernetes.io/component: skylight-feed\nmothership.dev/feed: %q" (include "mothership.labels" $) $key }}
{{- $image := include "skylight.image" $ }}
{{- $owner := ternary (list "--public") (list "--owner" $feed.owner) (eq $feed.owner "public") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  replicas: 1
  # Two pods at once would store each unstamped message twice, with two times of arrival.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    metadata:
      {{- include "mothership.podMetadata" (dict "values" $skylight "labels" $labels "annotations" (include "mothership.podAnnotations" $)) | nindent 6 }}
    spec:
      automountServiceAccountToken: false
      {{- with ($skylight.bucket).serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      {{- include "mothership.podSecurity" $ | nindent 6 }}
      {{- with include "mothership.placement" (dict "root" $ "server" true "values" $skylight "labels" $labels) }}{{ nindent 6 . }}{{ end }}
      {{- with include "mothership.trustInit" (list $ $image) }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: feed
          image: {{ quote $image }}
          command: [skylight-api, feed, --metrics, "$(POD_IP):8083"]
          args:
            {{- range concat (list "--db" (include "skylight.db" $) "--name" $key) $owner ($feed.args | default list) (list $feed.address) }}
            - {{ include "mothership.literal" . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- with include "skylight.storeVariables" $ }}{{ trim . | nindent 12 }}{{ end }}
            {{- with include "mothership.moreVariables" (list $ $skylight) }}{{ trim . | nindent 12 }}{{ end }}
          ports:
            - {name: metrics, containerPort: 8083}
          resources:
            {{- toYaml $skylight.feedResources | nindent 12 }}
          {{- include "mothership.containerSecurity" $ | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
            {{- with include "mothership.moreMounts" (list $ $skylight) }}{{ trim . | nindent 12 }}{{ end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: data
          {{- include "skylight.dataVolume" $ | nindent 10 }}
        {{- with include "mothership.moreVolumes" (list $ $skylight) }}{{ trim . | nindent 8 }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- $labels | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8083, protocol: TCP}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: {{ splitList ":" $feed.address | last }}, protocol: TCP}]
      {{- with $feed.to }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if ($skylight.bucket).url }}
    - ports: [{port: {{ include "skylight.bucketPort" $ }}, protocol: TCP}]
    {{- end }}
    {{- with $skylight.feedEgress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
{{- end }}
{{- end -}}
