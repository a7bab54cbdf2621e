"""The package as it is shipped: its compiled API, its wheel and its manual."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from stubs import REPOSITORY
from update_api import PROTO, TARGET, compile_protos

pytest_plugins = ["python_fixtures"]


def test_the_compiled_api_is_current():
    assert TARGET.read_bytes() == compile_protos(PROTO), "run client/python/update_api.py"


def test_the_version_is_the_servers(python_client):
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert project["version"] == python_client.describe_server().version


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the package, as pip installs it. It is built from a copy, since pip writes beside the source."""
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for folder in ["client/python", "docs"]:
        shutil.copytree(REPOSITORY / folder, source / folder)
    shutil.copy(REPOSITORY / "pyproject.toml", source)
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-compile",
                    "--no-build-isolation", "--target", target, source], check=True)
    return target


def run(script, installed, server, folder):
    environment = os.environ | {"PYTHONPATH": str(installed), "ROBUSTNN_SERVER": server.address}
    return subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, stdout=subprocess.PIPE,
                          text=True, check=True, timeout=120).stdout


def test_the_manual_prints_what_it_says(installed, python_client, module_server, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL)
    # Debian does not package pyarrow.
    script = "".join(block for block in blocks if "pyarrow" not in block or importlib.util.find_spec("pyarrow"))
    expected = re.findall("^# (.*)", script, re.MULTILINE)
    assert expected and run(script, installed, module_server, tmp_path).splitlines() == expected


def test_the_guide_to_recommendations_prints_what_it_says(installed, python_client, module_server, tmp_path):
    guide = (REPOSITORY / "docs/guides/recommendations.md").read_text()
    makes_the_ratings = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)[0]
    subprocess.run(["bash", "-ec", makes_the_ratings], cwd=tmp_path, check=True)
    script = "".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL))
    expected = re.findall("^# (.*)", script, re.MULTILINE)
    assert expected and run(script, installed, module_server, tmp_path).splitlines() == expected


def test_it_is_typed_and_works_without_pandas_or_scipy(installed, python_client, module_server, tmp_path):
    script = """if True:
        import sys, robustnn
        client = robustnn.Client()
        client.load("c", [[1, None], [3, 4]], payload={"f": [None, "x"]})
        client.load_ratings("r", [("user", "item", 1)])
        print(client.search("c", [3, 4], with_payload=True).payloads, bool({"pandas", "scipy"} & set(sys.modules)))"""
    assert run(script, installed, module_server, tmp_path) == "[{'f': 'x'} {}] False\n"
    assert (installed / "robustnn/py.typed").exists()
