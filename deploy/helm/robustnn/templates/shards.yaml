{{- range $shard := until (int .Values.shards) }}
{{- $name := include "robustnn.shardName" (list $ $shard) }}
{{- $selector := include "robustnn.shardSelector" (list $ $shard) }}
---
# For the other nodes. They check each replica's health themselves, and must learn of one before it is needed.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- include "robustnn.labels" $ | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- $selector | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels:
    {{- include "robustnn.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  # A replica that is not ready serves nobody, and must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels:
    {{- include "robustnn.labels" $ | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ int $.Values.replicas }}
  # Replicas start together. Updates still replace them one at a time.
  podManagementPolicy: Parallel
  minReadySeconds: {{ int $.Values.minReadySeconds }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    {{- include "robustnn.pod" (list $ $shard) | nindent 4 }}
  {{- if $.Values.persistence.enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $.Values.persistence.size }}
  {{- end }}
{{- end }}
