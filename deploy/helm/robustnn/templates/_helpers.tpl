{{/* The client Service's name, which starts every other name. */}}
{{- define "robustnn.name" -}}
{{- if contains "robustnn" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-robustnn{{ end }}
{{- end }}

{{/* Of a shard's StatefulSet, Service and disruption budget. Takes (list ROOT SHARD). */}}
{{- define "robustnn.shardName" -}}
{{ include "robustnn.name" (first .) }}-shard-{{ last . }}
{{- end }}

{{- define "robustnn.selector" -}}
app.kubernetes.io/name: robustnn
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list ROOT SHARD). A selector can never change, so it must not depend on the number of shards. */}}
{{- define "robustnn.shardSelector" -}}
{{ include "robustnn.selector" (first .) }}
robustnn/shard: {{ last . | quote }}
{{- end }}

{{- define "robustnn.labels" -}}
{{ include "robustnn.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* The names of the three Secrets. Each is empty if its feature is off. */}}
{{- define "robustnn.authSecret" -}}
{{- if .Values.auth.apiKey }}{{ include "robustnn.name" . }}-auth{{ else }}{{ .Values.auth.existingSecret }}{{ end }}
{{- end }}

{{- define "robustnn.databaseSecret" -}}
{{- if .Values.database.url }}{{ include "robustnn.name" . }}-database
{{- else }}{{ .Values.database.existingSecret }}{{ end }}
{{- end }}

{{- define "robustnn.tlsSecret" -}}
{{- if .Values.tls.cert }}{{ include "robustnn.name" . }}-tls{{ else }}{{ .Values.tls.existingSecret }}{{ end }}
{{- end }}

{{- define "robustnn.serviceHost" -}}
{{ include "robustnn.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "robustnn.serverName" -}}
{{ .Values.tls.serverName | default (include "robustnn.serviceHost" .) }}
{{- end }}

{{- define "robustnn.httpHosts" -}}
{{- $name := include "robustnn.name" . }}
{{- $host := include "robustnn.serviceHost" . }}
{{- $own := list $name (printf "%s.%s" $name .Release.Namespace) $host (printf "%s.%s" $host .Values.clusterDomain) }}
{{- concat $own .Values.http.hosts | join "," }}
{{- end }}

{{- define "robustnn.shardAddresses" -}}
{{- range $shard := until (int .Values.shards) }}
{{- if $shard }},{{ end -}}
dns:///{{ include "robustnn.shardName" (list $ $shard) }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}:50051
{{- end }}
{{- end }}

{{- define "robustnn.budgetMebibytes" -}}
{{- $number := regexFind "^[0-9]+" .Values.memory | atoi }}
{{- sub (mul $number (ternary 1024 1 (hasSuffix "Gi" .Values.memory))) 64 }}
{{- end }}

{{/* Takes (list ROOT LIVE). The kubelet's own gRPC probe cannot speak TLS. */}}
{{- define "robustnn.probe" -}}
{{- if include "robustnn.tlsSecret" (first .) -}}
exec:
  command: [robustnn, health{{ if last . }}, --live{{ end }}]
{{- else -}}
grpc:
  port: 50051
  {{- if last . }}
  service: liveness
  {{- end }}
{{- end }}
timeoutSeconds: 6
{{- end }}
