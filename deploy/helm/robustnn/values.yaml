# docs/deployment.md explains these. An install needs a key, and more than one node needs a database.

image:
  # No image is published: build the Dockerfile and push it where your cluster can pull it.
  repository: robustnn
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# There are shards x replicas nodes. Each holds one shard's share of every collection in memory.
shards: 1
replicas: 1

# Each node's request and limit, in whole Mi or Gi. Its --memory-budget is 64Mi less, which leaves room for probes.
memory: 4Gi
# Each node's request and, rounded up, its --threads. There is no limit, so index builds can use idle CPUs.
cpus: 2

# Give existingSecret, or apiKey, or allowAnonymous.
auth:
  # A Secret with the entry api-key, and perhaps read-key. Each holds one key a line.
  existingSecret: ""
  apiKey: ""
  readKey: ""
  allowAnonymous: false

# Give existingSecret or url. With neither, the one node keeps the only copy of the data on its volume.
database:
  existingSecret: ""
  # The entry of existingSecret that holds the URL.
  existingSecretKey: url
  # postgresql://USER:PASSWORD@HOST/DATABASE
  url: ""

# Give existingSecret, or cert, key and ca as PEM, to turn TLS on. All nodes share the certificate.
tls:
  # A Secret with the entries tls.crt, tls.key and ca.crt.
  existingSecret: ""
  cert: ""
  key: ""
  ca: ""
  # The name in the certificate that probes and other nodes check. Empty means NAME.NAMESPACE.svc.
  serverName: ""
  # Clients need a certificate that the same authority signed. Probes and nodes present the server's own, which must
  # then be valid for client authentication too.
  requireClientCertificates: false

# The API as JSON, and the console.
http:
  enabled: true
  # Host names that clients use beside the Service's own, such as that of an Ingress.
  hosts: []

service:
  type: ClusterIP
  annotations: {}

# Kubernetes does not let an upgrade change these.
persistence:
  # Off needs a database, and a replaced pod then builds its index again.
  enabled: true
  size: 20Gi
  # Empty means the cluster's default.
  storageClass: ""

# The replicas of a shard are kept apart: "preferred" or "required" for machines, and always preferred for zones.
spread: preferred

# How long a restarted replica must be ready before the next one goes, so that DNS and the other nodes learn of it.
minReadySeconds: 60

clusterDomain: cluster.local
logLevel: info
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
