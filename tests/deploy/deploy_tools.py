"""Runs the outside programs that check deploy/, on loopback and with none of the user's own settings."""

import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from server_process import reserve_port
from stubs import REPOSITORY

DEPLOY = REPOSITORY / "deploy"
CHART = DEPLOY / "helm/robustnn"

_held_ports: list[socket.socket] = []

KEY = {"auth": {"apiKey": "write-key"}}
DATABASE = {"database": {"existingSecret": "postgres-app", "existingSecretKey": "uri"}}
VALUE_SETS: dict[str, dict[str, Any]] = {
    "one-node": KEY,
    "anonymous": {"auth": {"allowAnonymous": True}, "http": {"enabled": False}, "memory": "192Mi", "cpus": 0.5},
    "replicas": KEY | DATABASE | {"replicas": 3, "persistence": {"enabled": False}},
    "given-secrets": {
        "shards": 2, "replicas": 2, "auth": {"apiKey": "new-key\nold-key", "readKey": "12345"},
        "database": {"url": "postgresql://robustnn:p%40ss@db/robustnn"},
        "tls": {"cert": "a certificate", "key": "a key", "ca": "an authority"},
    },
    "everything": DATABASE | {
        "shards": 3, "replicas": 2, "memory": "64Gi", "cpus": 16, "spread": "required",
        "auth": {"existingSecret": "keys"},
        "tls": {"existingSecret": "certificate", "serverName": "search.example", "requireClientCertificates": True},
        "image": {"repository": "team/robustnn", "tag": "7", "pullSecrets": ["pull"]},
        "http": {"hosts": ["search.example"]}, "service": {"type": "LoadBalancer", "annotations": {"a": "b"}},
        "persistence": {"size": "200Gi", "storageClass": "fast"},
        "extraArgs": ["--max-queue=100"], "extraEnv": [{"name": "PGSSLROOTCERT", "value": "/etc/postgres/ca.crt"}],
        "extraVolumes": [{"name": "postgres", "secret": {"secretName": "postgres-ca"}}],
        "extraVolumeMounts": [{"name": "postgres", "mountPath": "/etc/postgres"}],
        "podLabels": {"team": "search"}, "podAnnotations": {"prometheus.io/scrape": "false"},
        "nodeSelector": {"pool": "memory"}, "tolerations": [{"key": "pool", "operator": "Exists"}],
    },
}


def require(*programs: str) -> None:
    if absent := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"not on PATH: {', '.join(absent)}")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """With no proxy, and no kubeconfig that could lead to the user's own cluster."""
    return {"PATH": os.environ["PATH"], "KUBECONFIG": os.devnull, **(extra or {})}


def run(*command: str | Path, succeeds: bool = True, stdin: str = "",
        variables: Mapping[str, str] | None = None) -> str:
    """The output of a command that succeeds, or the message of one that fails."""
    require(str(command[0]))
    result = subprocess.run(command, input=stdin, env=environment(variables), capture_output=True, text=True,
                            timeout=120)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout if succeeds else result.stderr


def helm(*arguments: str | Path, values: Mapping[str, Any], succeeds: bool = True) -> str:
    return run("helm", *arguments, "--values", "-", stdin=json.dumps(values), succeeds=succeeds)


def free_port() -> int:
    _held_ports.append(reserve_port())
    return int(_held_ports[-1].getsockname()[1])


@contextmanager
def running(folder: Path, program: str, *arguments: str) -> Iterator[None]:
    require(program)
    with (folder / f"{program}.log").open("w") as log:
        process = subprocess.Popen([program, *arguments], cwd=folder, env=environment(), stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()
