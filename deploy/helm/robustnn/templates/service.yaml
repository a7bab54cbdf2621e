# For clients: any node answers any request. Metrics need no key, so their port is left out.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "robustnn.name" . }}
  labels:
    {{- include "robustnn.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "robustnn.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    {{- if .Values.http.enabled }}
    - {name: http, port: 50080, targetPort: http}
    {{- end }}
---
# Resolves to every ready node, for clients that spread their calls. The Service above spreads only connections.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "robustnn.name" . }}-nodes
  labels:
    {{- include "robustnn.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "robustnn.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
