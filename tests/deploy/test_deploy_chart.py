"""What the chart renders and refuses, and whether the real server runs as its pods say."""

import base64
import re

import pytest

from certificates import issue
from cli_process import EXAMPLE_POINTS, EXAMPLE_QUERY, Cli
from deploy_fixtures import database_url, start_server  # noqa: F401
from deploy_tools import CHART, DATABASE, KEY, VALUE_SETS, free_port, helm, run
from server_process import binary
from stubs import REPOSITORY

yaml = pytest.importorskip("yaml", reason="needs Debian's python3-yaml")

TEMPLATE = ("template", "--kube-version", "1.30.0", "--namespace", "team")


def render(values):
    """The objects of each kind, by name."""
    kinds = {"Secret": {}}
    for each in filter(None, yaml.safe_load_all(helm(*TEMPLATE, "search", CHART, values=values))):
        kinds.setdefault(each["kind"], {})[each["metadata"]["name"]] = each
    return kinds


@pytest.mark.parametrize("name", VALUE_SETS)
def test_lint(name):
    helm("lint", "--strict", "--kube-version", "1.30.0", CHART, values=VALUE_SETS[name])


def test_the_chart_has_the_version_of_the_server():
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert run(binary("robustnn-server"), "--version").split() == ["robustnn-server", version]


def test_the_values_in_the_manual_render():
    [values] = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/deployment.md").read_text(), re.DOTALL)
    assert len(render(yaml.safe_load(values))["StatefulSet"]) == 2


@pytest.mark.parametrize("values, message", [
    ({}, "no default key"),
    ({"auth": {"apiKey": "k", "allowAnonymous": True}}, "exactly one of"),
    ({"auth": {"existingSecret": "s", "readKey": "k"}}, "readKey needs"),
    (KEY | {"replicas": 2}, "need a database"),
    (KEY | {"shards": 2}, "need a database"),
    (KEY | {"persistence": {"enabled": False}}, "only copy"),
    (KEY | {"database": {"url": "postgresql://db", "existingSecret": "s"}}, "only one of"),
    (KEY | {"database": {"url": "mysql://db"}}, "must start with"),
    (KEY | {"tls": {"cert": "c", "key": "k"}}, "all of"),
    (KEY | {"tls": {"requireClientCertificates": True}}, "need a certificate"),
    (KEY | {"memory": "191Mi"}, "at least 192Mi"),
    (KEY | {"memory": "4G"}, "memory"),
    (KEY | DATABASE | {"shards": 0}, "shards"),
    (KEY | DATABASE | {"replicaCount": 2}, "replicaCount"),
])
def test_refusals(values, message):
    assert message in helm(*TEMPLATE, "search", CHART, values=values, succeeds=False)


@pytest.mark.parametrize("release", ["x" * 32, "1st", "a.b"])
def test_a_release_whose_pods_could_not_be_named_is_refused(release):
    assert "choose a release name" in helm(*TEMPLATE, release, CHART, values=KEY, succeeds=False)


def test_each_selector_finds_its_own_pods():
    kinds = render(VALUE_SETS["everything"] | {"podLabels": {"robustnn/shard": "0"}})

    def selected(labels):
        return [name for name, each in kinds["StatefulSet"].items()
                if labels.items() <= each["spec"]["template"]["metadata"]["labels"].items()]

    for name in ("search-robustnn", "search-robustnn-nodes"):
        assert selected(kinds["Service"][name]["spec"]["selector"]) == list(kinds["StatefulSet"])
    for name in kinds["StatefulSet"]:
        assert selected(kinds["Service"][name]["spec"]["selector"]) == [name]
        assert selected(kinds["PodDisruptionBudget"][name]["spec"]["selector"]["matchLabels"]) == [name]


def test_a_new_key_restarts_the_pods_and_a_new_replica_does_not():
    def pod(**changes):
        kinds = render(VALUE_SETS["given-secrets"] | changes)
        return kinds["StatefulSet"]["search-robustnn-shard-0"]["spec"]["template"]

    assert pod(replicas=5) == pod() != pod(**KEY)
    assert "p%40ss" not in str(pod()) and "new-key" not in str(pod())


def start_pods(values, folder, start):
    """Starts a server for each StatefulSet, with loopback for its network and folders for its volumes."""
    kinds = render(values | {"memory": "512Mi"})
    secrets = {name: {entry: base64.b64decode(value).decode() for entry, value in secret["data"].items()}
               for name, secret in kinds["Secret"].items()}
    addresses = {name: f"127.0.0.1:{free_port()}" for name in kinds["StatefulSet"]}
    pods = []
    for name, stateful_set in kinds["StatefulSet"].items():
        spec = stateful_set["spec"]["template"]["spec"]
        [container] = spec["containers"]
        local = {f"dns:///{shard}.team.svc.cluster.local:50051": address for shard, address in addresses.items()}
        local |= {"0.0.0.0:50051": addresses[name], "0.0.0.0:50080": "127.0.0.1:0", "0.0.0.0:9464": "127.0.0.1:0"}
        for mount in container["volumeMounts"]:
            (folder / name / mount["name"]).mkdir(parents=True)
            local[mount["mountPath"]] = str(folder / name / mount["name"])
        # As on a new ext4 volume.
        (folder / name / "data/lost+found").mkdir()
        for volume in spec.get("volumes", []):
            for entry, text in secrets[volume["secret"]["secretName"]].items():
                (folder / name / volume["name"] / entry).write_text(text)

        def localize(text):
            text = re.sub("|".join(map(re.escape, local)), lambda match: local[match[0]], text)
            assert "dns:" not in text and "0.0.0.0" not in text
            return text

        variables = {}
        for variable in container.get("env", []):
            source = variable.get("valueFrom", {}).get("secretKeyRef")
            if not source:
                variables[variable["name"]] = localize(variable["value"])
            elif source["key"] in secrets[source["name"]] or not source.get("optional"):
                variables[variable["name"]] = secrets[source["name"]][source["key"]]
        assert container["command"] == ["robustnn-server"]
        start(*(word for flag in container["args"] for word in localize(flag).split("=", 1)), environment=variables)
        cli = Cli(addresses[name], folder)
        cli.environment |= variables
        pods.append((container, cli))
    return pods


def check_pods(pods):
    for container, cli in pods:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            if "exec" in container[probe]:
                cli.run(*container[probe]["exec"]["command"][1:])
            else:
                assert "ROBUSTNN_TLS_CA" not in cli.environment
                service = container[probe]["grpc"].get("service", "")
                cli.run("health", *{"": [], "liveness": ["--live"]}[service])
    (_, first), (_, last) = pods[0], pods[-1]
    first.run("import", "example", first.save("points.npy", EXAMPLE_POINTS), "--ignore", "2")
    assert [row[2] for row in last.csv("search", "example", "--vector", EXAMPLE_QUERY)[1:]] == ["1", "0", "2"]


def tls_values(folder, mutual):
    authority = issue(folder, "authority")
    server = issue(folder, "server", authority)
    return {"tls": {"cert": server.certificate.read_text(), "key": server.key.read_text(), "serverName": "localhost",
                    "ca": authority.certificate.read_text(), "requireClientCertificates": mutual}}


@pytest.mark.parametrize("name", ["one-node", "anonymous"])
def test_one_node_runs_as_rendered(name, tmp_path, start_server):  # noqa: F811
    check_pods(start_pods(VALUE_SETS[name], tmp_path, start_server))


@pytest.mark.parametrize("shards, security", [(1, "plain"), (2, "plain"), (2, "tls"), (3, "mutual")])
def test_a_cluster_runs_as_rendered(shards, security, tmp_path, database_url, start_server):  # noqa: F811
    values = {"shards": shards, "auth": VALUE_SETS["given-secrets"]["auth"], "database": {"url": database_url}}
    if security != "plain":
        values |= tls_values(tmp_path, mutual=security == "mutual")
    check_pods(start_pods(values, tmp_path, start_server))
