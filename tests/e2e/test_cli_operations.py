"""Aliases, snapshots, limits, API keys and TLS, through the CLI."""

from pathlib import Path

from certificates import issue
from cli_process import EXAMPLE_POINTS, Cli
from conftest import StartServer
from server_process import ServerProcess


def test_an_alias_moves_between_collections(server: ServerProcess, tmp_path: Path) -> None:
    cli = Cli(server.address, tmp_path)
    cli.run("import", "old", cli.save("old.npy", EXAMPLE_POINTS))
    cli.run("import", "new", cli.save("new.npy", EXAMPLE_POINTS[:1]))
    cli.run("alias", "old", "live", "spare")
    assert cli.json("count", "live") == {"count": 3}
    cli.run("alias", "new", "live")
    assert cli.json("count", "live") == {"count": 1}
    assert [each["aliases"] for each in cli.json("list")] == [["live"], ["spare"]]
    assert "spare" in cli.refusal("drop", "old", status=1)
    cli.run("unalias", "spare")
    assert cli.json("describe", "old")["aliases"] is None


def test_a_snapshot_brings_deleted_points_back(server: ServerProcess, tmp_path: Path) -> None:
    cli = Cli(server.address, tmp_path)
    cli.run("import", "c", cli.save("points.npy", EXAMPLE_POINTS))
    before = cli.run("export", "c").stdout
    assert cli.json("snapshot", "c", "before")["points"] == 3
    cli.run("delete", "c", "0", "1")
    later = cli.json("snapshot", "c")["snapshot"]
    assert "--replace" in cli.refusal("restore", "c", "before")
    assert cli.json("restore", "copy", later)["points"] == 1
    cli.run("restore", "c", "before", "--replace")
    assert cli.run("export", "c").stdout == before
    cli.run("drop-snapshot", "before")
    assert [each["snapshot"] for each in cli.json("snapshots")] == [later]


def test_limits_and_health(start_server: StartServer, tmp_path: Path) -> None:
    cli = Cli(start_server("--memory-budget", "1G").address, tmp_path)
    limits = cli.json("limits")
    assert (limits["durable"], limits["id_bytes"], limits["limit"]) == (True, 512, 10_000)
    assert 0 < limits["memory_budget_bytes"] <= 1 << 30
    assert cli.json("health", "--live") == {"alive": True}


def test_api_keys(start_server: StartServer, tmp_path: Path) -> None:
    (tmp_path / "keys").write_text("writing-secret\r\nolder-secret\n")
    server = start_server("--api-key-file", str(tmp_path / "keys"), environment={"ROBUSTNN_READ_KEY": "reading-secret"})
    cli = Cli(server.address, tmp_path)
    assert cli.json("health") == {"serving": True}
    assert "ROBUSTNN_API_KEY" in cli.refusal("list", status=1)
    for key, status in [("wrong-secret", 1), ("two secrets", 2)]:
        message = cli.refusal("list", status=status, env=cli.environment | {"ROBUSTNN_API_KEY": key})
        assert "API key" in message and "secret" not in message
    cli.environment["ROBUSTNN_API_KEY"] = "reading-secret"
    cli.run("import", "c", cli.save("points.npy", EXAMPLE_POINTS), "--api-key-file", "keys")
    assert "may only read" in cli.refusal("import", "c", "points.npy", "--replace", status=1)
    assert cli.json("count", "c") == {"count": 3}
    assert b"secret" not in cli.run("--help").stdout


def test_tls_and_each_way_to_get_it_wrong(start_server: StartServer, tmp_path: Path) -> None:
    host = issue(tmp_path, "host", issue(tmp_path, "ca"))
    issue(tmp_path, "other")
    cli = Cli(start_server("--tls-cert", str(host.certificate), "--tls-key", str(host.key)).address, tmp_path)
    assert cli.json("list", "--tls-ca", "ca.pem") == []
    assert cli.json("list", "--tls-ca", "ca.pem", "--tls-server-name", "localhost") == []
    assert "turn TLS on" in cli.refusal("list", status=1)
    for trust in (["--tls"], ["--tls-ca", "other.pem"]):
        assert "give the CA file" in cli.refusal("list", *trust, status=1)
    assert "another name" in cli.refusal("list", "--tls-ca", "ca.pem", "--tls-server-name", "db.invalid", status=1)
    assert "check that the server uses TLS" in Cli(start_server().address, tmp_path).refusal("list", "--tls", status=1)


def test_client_certificates(start_server: StartServer, tmp_path: Path) -> None:
    authority = issue(tmp_path, "ca")
    host = issue(tmp_path, "host", authority)
    issue(tmp_path, "user", authority)
    issue(tmp_path, "other")
    server = start_server("--tls-cert", str(host.certificate), "--tls-key", str(host.key),
                          "--tls-client-ca", str(authority.certificate))
    cli = Cli(server.address, tmp_path)
    cli.environment["ROBUSTNN_TLS_CA"] = "ca.pem"
    assert "client certificate" in cli.refusal("list", status=1)
    cli.environment |= {"ROBUSTNN_TLS_CLIENT_CERT": "user.pem", "ROBUSTNN_TLS_CLIENT_KEY": "user.key"}
    assert cli.json("import", "c", cli.save("points.npy", EXAMPLE_POINTS))["points"] == 3
    assert "belongs to the certificate" in cli.refusal("list", "--tls-client-key", "other.key", status=1)
    stranger = ["--tls-client-cert", "other.pem", "--tls-client-key", "other.key"]
    assert "client certificate" in cli.refusal("list", *stranger, status=1)
