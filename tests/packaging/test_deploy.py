import dataclasses
import json
import re
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
from ruamel.yaml import YAML

from tests.http_api.calls import send
from tests.support import clean_environment, eventually
from tests.support.tools import require
from tocsin.settings import Settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SECRETS = ["POSTGRES_PASSWORD", "TOCSIN_ADMIN_TOKEN", "TOCSIN_METRICS_TOKEN", "TOCSIN_SECRET_KEY"]


def run(*command, **variables):
    return subprocess.run(
        command, env=clean_environment(**variables), capture_output=True, text=True
    )


def compose_config(secrets):
    command = ["--file", DEPLOY / "compose.yaml", "--env-file", "/dev/null", "config"]
    return run(require("docker-compose"), *command, "--format=json", **dict.fromkeys(secrets, "x"))


def manifests():
    return list(YAML(typ="safe").load_all(DEPLOY / "kubernetes.yaml"))


def test_compose_publishes_two_replicas_on_loopback_only():
    result = compose_config(SECRETS)
    assert result.returncode == 0, result.stderr
    services = json.loads(result.stdout)["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert [port["target"] for port in ports].count(7420) == 2


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_for_a_secret(missing):
    result = compose_config(set(SECRETS) - {missing})
    assert result.returncode != 0
    assert missing in result.stderr


def test_the_manifests_fit_the_kubernetes_schema():
    version = kubernetes_validate.utils.latest_version()
    for manifest in manifests():
        kubernetes_validate.validate(manifest, version, strict=True)


def test_kubernetes_waits_for_a_replica_to_drain():
    pod = manifests()[0]["spec"]["template"]["spec"]
    _, pause = pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
    needed = int(pause) + Settings().shutdown_grace.total_seconds()
    assert pod["terminationGracePeriodSeconds"] > needed


@pytest.mark.parametrize("file", ["Dockerfile", "deploy/compose.yaml", "deploy/kubernetes.yaml"])
def test_every_variable_is_a_setting(file):
    settings = {f"TOCSIN_{field.name.upper()}" for field in dataclasses.fields(Settings)}
    variables = set(re.findall(r"TOCSIN_[A-Z_]+", (ROOT / file).read_text("utf-8")))
    assert variables
    assert variables <= settings


def test_the_health_checks_need_no_token_and_follow_the_database(start_server, own_postgres):
    server = start_server(database_url=own_postgres.url(), admin_token="a" * 32)
    (container,) = manifests()[0]["spec"]["template"]["spec"]["containers"]

    def check():
        return run(sys.executable, DEPLOY / "healthcheck.py", TOCSIN_SERVER=server.address)

    def probes():
        names = "startupProbe", "livenessProbe", "readinessProbe"
        paths = [container[name]["httpGet"]["path"] for name in names]
        return [send(server, "GET", path, Authorization=None).status for path in paths]

    assert (check().returncode, probes()) == (0, [200, 200, 200])
    own_postgres.stop()
    eventually(lambda: "NOT_SERVING" in check().stderr)
    assert probes() == [200, 200, 503]
    server.kill()
    assert check().returncode == 1
