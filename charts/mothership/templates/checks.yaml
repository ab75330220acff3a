{{- /* Rules that values.schema.json cannot express, or cannot explain. */ -}}
{{- $sandboxes := include "mothership.sandboxNamespace" . -}}
{{- if and (include "mothership.sqlite" .) (gt (int .Values.broker.replicas) 1) -}}
{{- fail "SQLite allows one broker. For more, set database.url or database.existingSecret.name to use PostgreSQL." -}}
{{- end -}}
{{- if and .Values.database.url .Values.database.existingSecret.name -}}
{{- fail "Set database.url or database.existingSecret.name, not both." -}}
{{- end -}}
{{- if and .Values.model.key .Values.model.existingSecret.name -}}
{{- fail "Set model.key or model.existingSecret.name, not both." -}}
{{- end -}}
{{- if and .Values.packageIndexUrl (include "mothership.packageIndexSecret" . | fromJson).name -}}
{{- fail "Set packageIndexUrl or packageIndex.existingSecret.name, not both." -}}
{{- end -}}
{{- with include "mothership.bucket" . | fromJson -}}
{{- if and .secret .existingSecret.name -}}
{{- fail "Set bucket.secret or bucket.existingSecret.name, not both." -}}
{{- end -}}
{{- if ne (empty .keyId) (empty (or .secret .existingSecret.name)) -}}
{{- fail "Set bucket.keyId together with bucket.secret or bucket.existingSecret.name." -}}
{{- end -}}
{{- if and (not .url) (or .endpoint .region .keyId) -}}
{{- fail "Set bucket.url too. Without it, files are kept in the database." -}}
{{- end -}}
{{- end -}}
{{- range $component := list "broker" "operator" "skylight" "jobs" "sandboxes" -}}
{{- range $label, $_ := (index $.Values $component).podLabels -}}
{{- if regexMatch `^(app\.kubernetes\.io/(name|instance|component)$|mothership\.dev/)` $label -}}
{{- fail (printf "%s.podLabels cannot set %s: Services and network policies select pods by it." $component $label) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- with .Values.privateCa -}}
{{- if gt (len (compact (list .certificates .existingConfigMap.name .existingSecret.name))) 1 -}}
{{- fail "Set only one of privateCa.certificates, privateCa.existingConfigMap.name and privateCa.existingSecret.name." -}}
{{- end -}}
{{- if contains "PRIVATE KEY" .certificates -}}
{{- fail "privateCa.certificates holds a private key. Give it the certificates alone." -}}
{{- end -}}
{{- end -}}
{{- if and .Values.registry.credentials (not (fromJson .Values.registry.credentials).auths) -}}
{{- fail "registry.credentials must be the JSON of a Docker config file, with `auths`." -}}
{{- end -}}
{{- if eq $sandboxes .Release.Namespace -}}
{{- fail "sandboxes.namespace must not be the release's own: it denies all traffic by default." -}}
{{- end -}}
{{- if gt (len $sandboxes) 63 -}}
{{- fail (printf "%s is too long for a namespace. Set sandboxes.namespace." $sandboxes) -}}
{{- end -}}
