import pytest

from tocsin.v1.alert_pb2 import DeleteAlertRequest, ListAlertsRequest

FILE = """\
behaviors:
  - {{behavior_id: {behavior}, grpc: {{address: "127.0.0.1:9"}}, {terms}}}
schedules:
  - {{schedule_id: dump, behavior_id: {behavior}, entity_id: db1, every: 1d, labels: {{team: db}}}}
alerts:
  - alert_id: dba
    behavior_id: {behavior}
    selector: {{labels: {{team: db}}, id_prefix: d}}
    conditions: [FAILED, STALE]
    stale_after: {stale_after}
"""


@pytest.fixture
def server(shared_server, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    for name in stored(shared_server):
        shared_server.api.alerts.DeleteAlert(DeleteAlertRequest(alert_id=name))
    return shared_server


@pytest.fixture
def file(write):
    def file(behavior, stale_after="2d", terms=""):
        return write("f.yaml", FILE.format(behavior=behavior, stale_after=stale_after, terms=terms))

    return file


def stored(server):
    return {one.alert_id: one for one in server.api.alerts.ListAlerts(ListAlertsRequest()).alerts}


def test_an_alert_comes_with_its_behavior_and_moves_to_a_new_one(tocsin, server, file):
    assert "create alert dba" in tocsin("diff", file("first"), code=1).out
    assert not stored(server)
    assert "created alert dba" in tocsin("apply", "f.yaml").out
    assert tocsin("apply", "f.yaml").out == "Nothing to change; 3 unchanged.\n"

    *_, change = tocsin("diff", file("second", "3d"), "--json", code=1).json["changes"]
    assert change["old"] == {"behavior_id": "first", "stale_after": "2d"}
    assert change["new"] == {"behavior_id": "second", "stale_after": "3d"}
    assert "updated alert dba (behavior_id, stale_after)" in tocsin("apply", "f.yaml").out
    assert stored(server)["dba"].behavior_id == "second"


@pytest.mark.parametrize("registered", [False, True])
def test_a_wrong_alert_has_its_place_and_nothing_is_stored(tocsin, server, file, registered):
    name = f"wrong-{registered}"
    if registered:
        tocsin("behavior", "register", name, "--grpc", "127.0.0.1:9")
    before = tocsin("export").out
    assert "f.yaml:10: alerts[0].stale_after: " in tocsin("apply", file(name, "1ms"), code=2).err
    refused = tocsin("apply", file(name, terms="requires_entity: true"), code=2).err
    assert "f.yaml:7: alerts[0].behavior_id: " in refused
    assert tocsin("export").out == before


def test_an_export_has_the_alerts_of_its_label_and_their_behaviors(tocsin, server, file, write):
    assert "alerts" not in tocsin("export", "--json").json
    tocsin("apply", file("exported"))
    tocsin("behavior", "register", "pager", "--grpc", "127.0.0.1:9")
    tocsin("alert", "put", "paged", "--notify", "pager", "--label", "team=db")
    tocsin("alert", "put", "everything", "--notify", "pager")

    part = tocsin("export", "--label", "team=db", "--json").json
    assert [alert["alert_id"] for alert in part["alerts"]] == ["dba", "paged"]
    assert [behavior["behavior_id"] for behavior in part["behaviors"]] == ["exported", "pager"]

    whole = tocsin("export").out
    for name in stored(server):
        tocsin("alert", "delete", name)
    assert "3 created" in tocsin("apply", write("all.yaml", whole)).out
    assert tocsin("export").out == whole


def test_only_files_that_list_alerts_prune_them(tocsin, server, file, write):
    prune = ("--prune", "--label", "team=db")
    text = file("pruned").read_text()
    tocsin("apply", "f.yaml")
    tocsin("alert", "put", "old", "--notify", "pruned", "--label", "team=db", "--label", "a=b")
    tocsin("alert", "put", "everything", "--notify", "pruned")

    silent = text.partition("alerts:")[0]
    tocsin("apply", write("silent.yaml", silent), *prune)
    assert stored(server).keys() == {"dba", "everything", "old"}
    assert "deleted alert old" in tocsin("apply", "f.yaml", *prune).out
    tocsin("apply", write("none.yaml", f"{silent}alerts: []"), *prune)
    assert stored(server).keys() == {"everything"}
