{{/*
Keeps an upgrade from undoing `mothership promote`. It copies the promoted fields from the profile
in the cluster (.live) into .spec, and lists them in .annotations. Each field gets a three-way merge
of the current values, the values at the last upgrade, and the cluster. A conflict fails the upgrade.
*/}}
{{- define "mothership.keepPromotion" -}}
{{- $stored := .live.metadata.annotations | default dict }}
{{- $earlier := get $stored "mothership.dev/from-values" | default "{}" | fromJson }}
{{- $promotedAt := dig "evaluation" "at" "" .live.spec }}
{{- /* If the values include this evaluation or a later one, they replace the promotion. */}}
{{- if and (gt $promotedAt (dig "evaluation" "at" "" .spec)) (gt $promotedAt (dig "evaluation" "at" "" $earlier)) }}
  {{- $_ := set .spec "evaluation" .live.spec.evaluation }}
  {{- /* Release 0.1.0 wrote no list. */}}
  {{- $fields := dig "mothership.dev/promoted" "harness,image,model,routing.enabled" $stored }}
  {{- $_ = set .annotations "mothership.dev/promoted" $fields }}
  {{- range $field := compact (splitList "," $fields) }}
    {{- $current := $.spec }}
    {{- $before := $earlier }}
    {{- $live := $.live.spec }}
    {{- range $section := initial (splitList "." $field) }}
      {{- $_ = set $current $section (get $current $section | default dict) }}
      {{- $current = get $current $section }}
      {{- $before = get $before $section | default dict }}
      {{- $live = get $live $section | default dict }}
    {{- end }}
    {{- $key := last (splitList "." $field) }}
    {{- $wanted := toJson (index $current $key) }}
    {{- $previous := toJson (index $before $key) }}
    {{- $promoted := toJson (index $live $key) }}
    {{- if eq $wanted $previous }}
      {{- if hasKey $live $key }}{{ $_ = set $current $key (index $live $key) }}{{ else }}{{ $_ = unset $current $key }}{{ end }}
    {{- else if and (ne $promoted $wanted) (ne $promoted $previous) }}
      {{- $about := $.live.metadata }}
      {{- fail (printf "This upgrade would undo a promotion: profiles.%s.%s is %s in the values, but %s was promoted. To keep it, put the promoted value into the values. To give up the promoted fields, run `kubectl --namespace %s annotate --overwrite agentprofile %s mothership.dev/promoted=`, and upgrade again (under server-side apply, with --force-conflicts)." $about.name $field $wanted $promoted $about.namespace $about.name) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end -}}

{{- range $name, $spec := .Values.profiles }}
{{- $spec = deepCopy $spec }}
{{- range compact (list $spec $spec.evaluation) }}
{{- $_ := set . "image" (include "mothership.image" (list $ .image)) }}
{{- end }}
{{- $_ := include "skylight.addUpstream" (dict "root" $ "name" $name "spec" $spec) }}
{{- $namespace := include "mothership.sandboxNamespace" $ }}
{{- $annotations := dict "mothership.dev/from-values" (toJson $spec) }}
{{- if $.Capabilities.APIVersions.Has "mothership.dev/v1alpha1" }}
{{- with lookup "mothership.dev/v1alpha1" "AgentProfile" $namespace $name }}
{{- $_ := include "mothership.keepPromotion" (dict "spec" $spec "annotations" $annotations "live" .) }}
{{- end }}
{{- end }}
---
apiVersion: mothership.dev/v1alpha1
kind: AgentProfile
metadata:
  name: {{ quote $name }}
  namespace: {{ $namespace }}
  labels:
    {{- include "mothership.labels" $ | nindent 4 }}
  annotations:
    {{- toYaml $annotations | nindent 4 }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
