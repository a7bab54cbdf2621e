{{- /* Values that the schema allows one by one, but that cannot work together. This renders nothing. */}}
{{- $database := include "robustnn.databaseSecret" . }}
{{- $name := include "robustnn.name" . }}

{{- if or (gt (len $name) 40) (not (regexMatch "^[a-z][-a-z0-9]*$" $name)) }}
{{- fail (printf "%s cannot start the names of Services and pods: choose a release name that makes it at most 40 letters, digits and hyphens, with a letter first" $name) }}
{{- end }}

{{- with .Values.auth }}
{{- if ne (len (compact (list .existingSecret .apiKey .allowAnonymous))) 1 }}
{{- fail "set exactly one of auth.existingSecret, auth.apiKey and auth.allowAnonymous. There is no default key; openssl rand -hex 32 makes one" }}
{{- end }}
{{- if and .readKey (not .apiKey) }}
{{- fail "auth.readKey needs auth.apiKey. In an existing Secret, add the entry read-key" }}
{{- end }}
{{- end }}

{{- with .Values.database }}
{{- if and .url .existingSecret }}
{{- fail "set only one of database.url and database.existingSecret" }}
{{- end }}
{{- if and .url (not (regexMatch "^postgres(ql)?://" .url)) }}
{{- fail "database.url must start with postgresql://" }}
{{- end }}
{{- end }}

{{- if not $database }}
{{- if gt (mul .Values.shards .Values.replicas) 1 }}
{{- fail "several shards or replicas need a database, or each node would have different data: set database.existingSecret or database.url" }}
{{- end }}
{{- if not .Values.persistence.enabled }}
{{- fail "without a database the volume holds the only copy of the data: leave persistence.enabled on, or set database.existingSecret or database.url" }}
{{- end }}
{{- end }}

{{- with .Values.tls }}
{{- $given := len (compact (list .cert .key .ca)) }}
{{- if and $given (or .existingSecret (ne $given 3)) }}
{{- fail "for TLS, set either tls.existingSecret or all of tls.cert, tls.key and tls.ca" }}
{{- end }}
{{- if and (or .requireClientCertificates .serverName) (not (include "robustnn.tlsSecret" $)) }}
{{- fail "tls.requireClientCertificates and tls.serverName need a certificate: set tls.existingSecret, or tls.cert, tls.key and tls.ca" }}
{{- end }}
{{- end }}

{{- if lt (include "robustnn.budgetMebibytes" . | atoi) 128 }}
{{- fail "memory must be at least 192Mi" }}
{{- end }}
