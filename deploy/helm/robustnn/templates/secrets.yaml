{{- /* Takes (list ROOT NAME ENTRIES), and leaves out empty entries. */}}
{{- define "robustnn.secret" }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ index . 1 }}
  labels:
    {{- include "robustnn.labels" (first .) | nindent 4 }}
data:
  {{- range $entry, $value := last . }}
  {{- if $value }}
  {{ $entry }}: {{ b64enc $value | quote }}
  {{- end }}
  {{- end }}
{{- end }}

{{- with .Values.auth }}
{{- if .apiKey }}
{{- include "robustnn.secret" (list $ (include "robustnn.authSecret" $) (dict "api-key" .apiKey "read-key" .readKey)) }}
{{- end }}
{{- end }}

{{- with .Values.database }}
{{- if .url }}
{{- include "robustnn.secret" (list $ (include "robustnn.databaseSecret" $) (dict .existingSecretKey .url)) }}
{{- end }}
{{- end }}

{{- with .Values.tls }}
{{- if .cert }}
{{- include "robustnn.secret" (list $ (include "robustnn.tlsSecret" $) (dict "tls.crt" .cert "tls.key" .key "ca.crt" .ca)) }}
{{- end }}
{{- end }}
