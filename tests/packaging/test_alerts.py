import re
import subprocess
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from ruamel.yaml import YAML

from tests.support import eventually, free_port
from tests.support.tools import require
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.schedule_pb2 import CreateScheduleRequest

HERE = Path(__file__).parent


def selectors():
    """Each metric that the rules read, with the labels that they match."""
    (group,) = YAML(typ="safe").load(HERE.parents[1] / "deploy/alerts.yaml")["groups"]
    return {
        (name, frozenset(re.findall(r'(\w+)="(.*?)"', labels)))
        for rule in group["rules"]
        for name, labels in re.findall(r"(tocsin_\w+)(\{.*?\})?", rule["expr"])
    }


def test_the_rules_fire_when_they_should():
    command = [require("promtool"), "test", "rules", HERE / "alert_cases.yaml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_rules_read_only_what_a_server_exports(start_server):
    server = start_server(schedule_cycle="1s")
    behavior = {"behavior_id": "absent", "grpc": {"address": f"127.0.0.1:{free_port()}"}}
    server.api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior))
    schedule = {"behavior_id": "absent", "every": {"seconds": 2}, "max_delay": {"seconds": 1}}
    server.api.schedules.CreateSchedule(CreateScheduleRequest(schedule=schedule))

    def all_exported():
        with urllib.request.urlopen(f"{server.http_url}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
        samples = [sample for family in families for sample in family.samples]
        for name, labels in selectors():
            assert any(s.name == name and labels <= s.labels.items() for s in samples), name
        return selectors()

    eventually(all_exported)
