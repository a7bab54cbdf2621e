apiVersion: v2
name: robustnn
description: Robust nearest-neighbour search, as one node or as shards and replicas on PostgreSQL
type: application
version: 0.1.0
appVersion: "0.1.0"
# For gRPC probes and a disruption budget's unhealthyPodEvictionPolicy.
kubeVersion: ">=1.27.0-0"
