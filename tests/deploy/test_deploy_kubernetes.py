"""Installs the chart into a real kube-apiserver. There is no controller or kubelet, so no pod runs."""

import http.client
import json
import ssl
from contextlib import ExitStack

import pytest

from certificates import issue
from deploy_tools import CHART, VALUE_SETS, free_port, helm, require, running
from server_process import wait_until


class Kubernetes:
    def __init__(self, folder, port, authority, admin):
        self.port = port
        self.tls = ssl.create_default_context(cafile=authority.certificate)
        self.tls.load_cert_chain(admin.certificate, admin.key)
        self.config = folder / "kubeconfig"
        self.config.touch(0o600)
        self.config.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": f"https://127.0.0.1:{port}",
                                                      "certificate-authority": str(authority.certificate)}}],
            "users": [{"name": "test", "user": {"client-certificate": str(admin.certificate),
                                                "client-key": str(admin.key)}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }))

    def call(self, path, body=None):
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=30)
        try:
            connection.request("POST" if body else "GET", path, body and json.dumps(body),
                               {"Content-Type": "application/json"})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        finally:
            connection.close()

    def is_ready(self):
        try:
            return self.call("/readyz")[0] == 200
        except OSError:
            return False

    def add_namespace(self, name):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        assert self.call("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})[0] == 201
        assert self.call(f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})[0] == 201

    def deploy(self, namespace, values):
        """Installs or upgrades, and returns the StatefulSets."""
        helm("upgrade", "--install", "search", CHART, "--kubeconfig", self.config, "--namespace", namespace,
             values=values)
        return json.loads(self.call(f"/apis/apps/v1/namespaces/{namespace}/statefulsets")[1])["items"]

    def add_pod(self, stateful_set):
        """Does what the controller would, since Pod Security is enforced only on pods."""
        template, name = stateful_set["spec"]["template"], stateful_set["metadata"]["name"] + "-0"
        claims = [{"name": claim["metadata"]["name"], "persistentVolumeClaim": {"claimName": name}}
                  for claim in stateful_set["spec"].get("volumeClaimTemplates", [])]
        pod = {"metadata": template["metadata"] | {"name": name},
               "spec": template["spec"] | {"volumes": template["spec"].get("volumes", []) + claims}}
        return self.call(f"/api/v1/namespaces/{stateful_set['metadata']['namespace']}/pods", pod)


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    require("helm", "etcd", "kube-apiserver")
    folder = tmp_path_factory.mktemp("kubernetes")
    authority = issue(folder, "authority")
    server = issue(folder, "server", authority)
    etcd, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    cluster = Kubernetes(folder, free_port(), authority, issue(folder, "admin", authority))
    with ExitStack() as stack:
        stack.enter_context(running(
            folder, "etcd", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}"))
        stack.enter_context(running(
            folder, "kube-apiserver", f"--etcd-servers={etcd}", "--bind-address=127.0.0.1",
            f"--secure-port={cluster.port}", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
            f"--tls-cert-file={server.certificate}", f"--tls-private-key-file={server.key}",
            f"--client-ca-file={authority.certificate}", "--anonymous-auth=false",
            "--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=test",
            f"--service-account-key-file={server.certificate}", f"--service-account-signing-key-file={server.key}"))
        wait_until(cluster.is_ready, f"kube-apiserver, whose log is in {folder}", seconds=120)
        yield cluster


@pytest.mark.parametrize("name", VALUE_SETS)
def test_the_release_installs_and_its_pods_are_restricted(kubernetes, name):
    kubernetes.add_namespace(name)
    stateful_sets = kubernetes.deploy(name, VALUE_SETS[name])
    assert len(stateful_sets) == VALUE_SETS[name].get("shards", 1)
    for stateful_set in stateful_sets:
        status, reply = kubernetes.add_pod(stateful_set)
        assert status == 201, reply


def test_the_namespace_would_refuse_a_pod_that_is_not(kubernetes):
    kubernetes.add_namespace("control")
    [stateful_set] = kubernetes.deploy("control", VALUE_SETS["one-node"])
    del stateful_set["spec"]["template"]["spec"]["securityContext"]
    status, reply = kubernetes.add_pod(stateful_set)
    assert status == 403 and "violates PodSecurity" in reply


def test_an_upgrade_changes_shards_and_replicas_in_place(kubernetes):
    kubernetes.add_namespace("resharded")
    first_shards = set()
    for shards, replicas in [(1, 1), (2, 2), (3, 3), (2, 1)]:
        stateful_sets = kubernetes.deploy("resharded", VALUE_SETS["everything"] | {"shards": shards,
                                                                                   "replicas": replicas})
        assert [each["spec"]["replicas"] for each in stateful_sets] == [replicas] * shards
        for shard, each in enumerate(stateful_sets if shards > 1 else []):
            assert f"--shard={shard}/{shards}" in each["spec"]["template"]["spec"]["containers"][0]["args"]
        first_shards.add(stateful_sets[0]["metadata"]["uid"])
    assert len(first_shards) == 1
