{{/* The pod template of a shard. Takes (list ROOT SHARD). */}}
{{- define "robustnn.pod" -}}
{{- $selector := include "robustnn.shardSelector" . }}
{{- $root := first . }}
{{- $values := $root.Values }}
{{- $tls := include "robustnn.tlsSecret" $root -}}
metadata:
  labels:
    {{- merge (fromYaml $selector) $values.podLabels | toYaml | nindent 4 }}
  annotations:
    {{- /* Secrets are read once, so a change to those that the chart makes must restart the pods. */}}
    {{- $checksum := list $values.auth $values.database $values.tls | toJson | sha256sum }}
    {{- $own := dict "checksum/secrets" $checksum "prometheus.io/scrape" "true" "prometheus.io/port" "9464" }}
    {{- merge (dict) $values.podAnnotations $own | toYaml | nindent 4 }}
spec:
  automountServiceAccountToken: false
  # They would add variables that start with ROBUSTNN_.
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with $values.priorityClassName }}
  priorityClassName: {{ quote . }}
  {{- end }}
  {{- with $values.nodeSelector }}
  nodeSelector:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.tolerations }}
  tolerations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- $replicas := dict "matchLabels" (fromYaml $selector) }}
  {{- $machine := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" $replicas }}
  {{- $zone := dict "topologyKey" "topology.kubernetes.io/zone" "labelSelector" $replicas }}
  affinity:
    podAntiAffinity:
      {{- if eq $values.spread "required" }}
      requiredDuringSchedulingIgnoredDuringExecution:
        {{- list $machine | toYaml | nindent 8 }}
      {{- end }}
      preferredDuringSchedulingIgnoredDuringExecution:
        {{- list (dict "weight" 100 "podAffinityTerm" $machine) (dict "weight" 50 "podAffinityTerm" $zone) | toYaml | nindent 8 }}
  containers:
    - name: server
      image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default $root.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      command: [robustnn-server]
      args:
        {{- include "robustnn.args" . | nindent 8 }}
      {{- with include "robustnn.env" $root | trim }}
      env:
        {{- . | nindent 8 }}
      {{- end }}
      ports:
        - {name: grpc, containerPort: 50051}
        {{- if $values.http.enabled }}
        - {name: http, containerPort: 50080}
        {{- end }}
        - {name: metrics, containerPort: 9464}
      resources:
        requests: {cpu: {{ quote $values.cpus }}, memory: {{ $values.memory }}}
        limits: {memory: {{ $values.memory }}}
      # The port opens before the collections load, so no probe limits how long a load may take.
      startupProbe:
        {{- include "robustnn.probe" (list $root true) | nindent 8 }}
        periodSeconds: 2
        failureThreshold: 150
      livenessProbe:
        {{- include "robustnn.probe" (list $root true) | nindent 8 }}
        periodSeconds: 10
        failureThreshold: 6
      readinessProbe:
        {{- include "robustnn.probe" (list $root false) | nindent 8 }}
        periodSeconds: 5
        failureThreshold: 2
      lifecycle:
        # Goes on serving while the Services stop sending it new connections.
        preStop:
          exec:
            command: [sleep, "5"]
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /data}
        {{- if $tls }}
        - {name: tls, mountPath: /etc/robustnn/tls, readOnly: true}
        {{- end }}
        {{- with $values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- if or $tls $values.extraVolumes (not $values.persistence.enabled) }}
  volumes:
    {{- if not $values.persistence.enabled }}
    - name: data
      emptyDir: {sizeLimit: {{ $values.persistence.size }}}
    {{- end }}
    {{- if $tls }}
    - name: tls
      secret: {secretName: {{ quote $tls }}, defaultMode: 288} # 0440
    {{- end }}
    {{- with $values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}

{{/* Takes (list ROOT SHARD). */}}
{{- define "robustnn.args" -}}
{{- $root := first . }}
{{- $values := $root.Values }}
{{- $tls := include "robustnn.tlsSecret" $root -}}
- --listen=0.0.0.0:50051
- --metrics-listen=0.0.0.0:9464
{{- if $values.http.enabled }}
- --http-listen=0.0.0.0:50080
- {{ printf "--http-host=%s" (include "robustnn.httpHosts" $root) | quote }}
{{- end }}
- --data-dir=/data
- --memory-budget={{ include "robustnn.budgetMebibytes" $root }}M
- --threads={{ ceil $values.cpus | int }}
- --log-level={{ $values.logLevel }}
{{- if $values.auth.allowAnonymous }}
- --allow-anonymous
{{- end }}
{{- if $tls }}
- --tls-cert=/etc/robustnn/tls/tls.crt
- --tls-key=/etc/robustnn/tls/tls.key
{{- if $values.tls.requireClientCertificates }}
- --tls-client-ca=/etc/robustnn/tls/ca.crt
{{- end }}
{{- end }}
{{- if gt (int $values.shards) 1 }}
- --shard={{ last . }}/{{ int $values.shards }}
- --shard-addresses={{ include "robustnn.shardAddresses" $root }}
{{- if $tls }}
- --peer-ca=/etc/robustnn/tls/ca.crt
- --peer-name={{ include "robustnn.serverName" $root }}
{{- end }}
{{- end }}
{{- range $values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "robustnn.env" -}}
{{- with include "robustnn.authSecret" . }}
- name: ROBUSTNN_API_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: api-key}
- name: ROBUSTNN_READ_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: read-key, optional: true}
{{- end }}
{{- with include "robustnn.databaseSecret" . }}
- name: ROBUSTNN_STORE
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.database.existingSecretKey }}}
{{- end }}
{{- if include "robustnn.tlsSecret" . }}
# For `robustnn`, in the probes and under `kubectl exec`.
- {name: ROBUSTNN_TLS_CA, value: /etc/robustnn/tls/ca.crt}
- {name: ROBUSTNN_TLS_SERVER_NAME, value: {{ include "robustnn.serverName" . | quote }}}
{{- if .Values.tls.requireClientCertificates }}
- {name: ROBUSTNN_TLS_CLIENT_CERT, value: /etc/robustnn/tls/tls.crt}
- {name: ROBUSTNN_TLS_CLIENT_KEY, value: /etc/robustnn/tls/tls.key}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
