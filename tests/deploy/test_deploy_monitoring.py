"""The Compose file, the alert rules and the dashboard, against a real Prometheus and real servers."""

import http.client
import json
import re
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest

from cli_process import Cli
from cluster_process import Cluster
from deploy_fixtures import database_url, start_server  # noqa: F401
from deploy_tools import DEPLOY, free_port, require, run, running
from server_process import wait_until
from stubs import REPOSITORY

yaml = pytest.importorskip("yaml", reason="needs Debian's python3-yaml")

COMPOSE = ("docker-compose", "--file", DEPLOY / "compose.yaml", "config", "--format", "json")
SECRETS = {"ROBUSTNN_API_KEY": "key", "GRAFANA_PASSWORD": "password"}
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
CASES = Path(__file__).with_name("alert_cases.yml")
CLUSTER_ONLY = re.compile("robustnn_(store|replica|shard)_")


def test_compose_publishes_on_loopback_and_mounts_what_exists():
    services = json.loads(run(*COMPOSE, variables=SECRETS))["services"]
    assert set(services) == {"server", "prometheus", "grafana"}
    for service in services.values():
        assert {port["host_ip"] for port in service["ports"]} == {"127.0.0.1"}
        assert service["read_only"] and service["cap_drop"] == ["ALL"]
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert all(Path(volume["source"]).is_dir() for volume in service["volumes"] if volume["type"] == "bind")


@pytest.mark.parametrize("absent", SECRETS)
def test_compose_has_no_default_secret(absent):
    assert absent in run(*COMPOSE, variables=SECRETS | {absent: ""}, succeeds=False)


def test_the_rules_fire_and_stay_quiet():
    run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    run("promtool", "test", "rules", CASES)


@pytest.mark.parametrize("alert", [rule["alert"] for rule in RULES])
def test_each_rule_has_both_cases_and_is_in_the_manual(alert):
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {"exp_alerts" in case for case in cases if case["alertname"] == alert} == {True, False}
    assert f"`{alert}`" in (REPOSITORY / "docs/deployment.md").read_text()


def queries():
    """Every panel's, as Grafana would send it, and every alert's without its thresholds."""
    panels = json.loads((DEPLOY / "grafana/dashboards/robustnn.json").read_text())["panels"]
    found = [target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
             for panel in panels for target in panel.get("targets", [])]
    return found + [re.sub(r"^absent|(==|[<>]=?) [\d.]+", "", rule["expr"]) for rule in RULES]


@contextmanager
def prometheus(folder, servers):
    """Runs the shipped configuration, with these targets and a shorter interval. Yields a caller of its API."""
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    [job] = config["scrape_configs"]
    job["static_configs"] = [{"targets": [server.metrics_address for server in servers]}]
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"

    def ask(path, **parameters):
        connection = http.client.HTTPConnection(address, timeout=30)
        try:
            connection.request("GET", f"/api/v1/{path}?{urlencode(parameters)}")
            reply = connection.getresponse()
            return json.load(reply)["data"] if reply.status != 503 else None
        except ConnectionRefusedError:
            return None
        finally:
            connection.close()

    with running(folder, "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=series",
                 f"--web.listen-address={address}"):
        wait_until(lambda: (ask("query", query="up == 1") or {}).get("result"), "a scrape")
        yield ask


def check_queries(ask, cli, expressions):
    def empty():
        return [expression for expression in expressions
                if not any(series["value"][1] != "NaN" for series in ask("query", query=expression)["result"])]

    cli.run("import", "points", cli.save("points.npy", np.random.default_rng(1).random((6000, 16), np.float32)))
    for _ in range(20):
        # A set effort keeps the planner from scanning so small a collection, which would leave no recall to check.
        cli.run("bench", "points", "points.npy", "--seconds", "1", "--rate", "100", "--walk-width", "40")
        cli.refusal("count", "absent")
        # A missed deadline, for the queries about the server's own errors.
        cli.run("search", "points", "points.npy", "--exact", "--timeout", "0.02", status=1)
        if not empty():
            break
    assert not empty()
    assert [rule["health"] for rule in ask("rules")["groups"][0]["rules"]] == ["ok"] * len(RULES)


def test_every_query_has_data_from_one_node(tmp_path, start_server):  # noqa: F811
    require("prometheus")
    server = start_server()
    cli = Cli(server.address, tmp_path)
    with prometheus(tmp_path, [server]) as ask:
        check_queries(ask, cli, [query for query in queries() if not CLUSTER_ONLY.search(query)])


def test_every_query_has_data_from_a_cluster(tmp_path, database_url):  # noqa: F811
    require("prometheus")
    with Cluster(tmp_path, database_url, 2, 1) as cluster, prometheus(tmp_path, cluster.nodes) as ask:
        cli = Cli(cluster.nodes[0].address, tmp_path)
        check_queries(ask, cli, queries())

        def pending():
            return {alert["labels"]["alertname"] for alert in ask("alerts")["alerts"]}

        assert not pending() & {"RobustnnDown", "RobustnnStale", "RobustnnReplicaLag", "RobustnnMemoryNearlyFull"}
        cluster.nodes[1].stop()
        cli.run("count", "points", "--allow-partial")
        wait_until(lambda: pending() >= {"RobustnnDown", "RobustnnShardFailures"}, "the alerts for a lost shard")
