"""The page on teams, run as it is written but for the executor's port."""

import shlex

import pytest
import yaml

from tests.cli.conftest import tocsin
from tests.security.people import ADMIN_TOKEN
from tests.support.manual import block_with, blocks, shell
from tocsin.cli.exits import Exit
from tocsin.client import SyncClient

__all__ = ["tocsin"]

PAGE = "docs/how-to/teams.md"


@pytest.fixture(scope="module")
def server(start_shared_server):
    return start_shared_server(admin_token=ADMIN_TOKEN)


def test_the_page(tocsin, server, shared_executor, monkeypatch, tmp_path):
    monkeypatch.setenv("TOCSIN_SERVER", server.address)
    monkeypatch.chdir(tmp_path)
    (text,) = blocks(PAGE, "yaml")
    text = text.replace("7500", shared_executor.address.rpartition(":")[2])
    (tmp_path / "db.yaml").write_text(text)
    (tmp_path / "admin.token").write_text(ADMIN_TOKEN)

    def follow(words):
        return shell(block_with(PAGE, words), tmp_path, TOCSIN_SERVER=server.address)

    follow("--new-token")
    assert follow("tocsin apply").endswith("7 created; 1 unchanged.\n")
    monkeypatch.setenv("TOCSIN_TOKEN", (tmp_path / "db-ci.token").read_text().strip())
    daily = block_with(PAGE, "tocsin audit").splitlines()
    output = " ".join(" ".join(tocsin(*shlex.split(line)[1:]).out.split()) for line in daily)
    for expected in ("1 of 5,000", "Used by db/nightly", "group:web read schedule db/nightly"):
        assert expected in output
    assert "succeeded" in tocsin("schedule", "trigger", "db/nightly", "--wait").out.lower()
    exported = yaml.safe_load((tmp_path / "exported.yaml").read_text())
    assert exported.keys() == yaml.safe_load(text).keys()
    assert exported["grants"] == yaml.safe_load(text)["grants"]

    def apply(text, **options):
        (tmp_path / "db.yaml").write_text(text)
        return tocsin("apply", "db.yaml", "--prune", "--label", "team=db", **options)

    refusal = apply(text.replace("localhost", "127.0.0.2", 1), code=Exit.DENIED).err
    assert "db.yaml:3" in refusal
    edited = "".join(line for line in text.splitlines(True) if "group:web" not in line)
    assert apply(edited.replace("READ_WRITE", "READ")).out.splitlines()[:2] == [
        "updated grant for group:db on namespace db (level)",
        "deleted grant for group:web on schedule db/nightly",
    ]

    tocsin("namespace", "put", "db", "--owner", "second", "--token", ADMIN_TOKEN)
    with SyncClient(token=ADMIN_TOKEN) as admin:
        assert admin.get_namespace("db").allowed_hosts == ("localhost",)
        reader = tocsin("token", "create", "ann", "--token", ADMIN_TOKEN).out.strip()
        admin.set_grant("ann", "READ", namespace_id="db")
        (tmp_path / "read.yaml").write_text(tocsin("export", "--token", reader).out)
        assert "Nothing to change; 5" in tocsin("apply", "read.yaml", "--token", reader).out
        admin.delete_grant("ann", namespace_id="db")
        assert "ann" not in {grant.principal for grant in admin.list_grants(namespace_id="db")}


def test_a_prune_passes_over_what_a_neighbour_has_shared(tocsin, server, monkeypatch, tmp_path):
    monkeypatch.setenv("TOCSIN_SERVER", server.address)
    path, labels = tmp_path / "team.yaml", {"from": "git"}

    def apply(team, names, *more):
        used = {"behavior_id": f"{team}/job"}
        document = {
            "behaviors": [{**used, "worker": {}}],
            "schedules": [
                {"schedule_id": f"{team}/{it}", **used, "every": "1h", "labels": labels}
                for it in names
            ],
            "alerts": [
                {"alert_id": f"{team}/{it}", **used, "selector": {"labels": labels}} for it in names
            ],
            "grants": [{"principal": "north", "namespace_id": team, "level": it} for it in more],
        }
        path.write_text(yaml.safe_dump(document))
        return tocsin("apply", path, "--prune", "--label", "from=git", "--token", tokens[team]).out

    put = ("namespace", "put", "--new-token", "--token", ADMIN_TOKEN)
    tokens = {it: tocsin(*put, it, "--owner", it).out.strip() for it in ("north", "south")}
    apply("south", "a", "READ")
    apply("north", "ab")
    assert apply("north", "a").splitlines()[:-1] == [
        "deleted alert north/b",
        "deleted schedule north/b",
    ]


def test_the_admins_file_makes_a_namespace_and_what_is_in_it(tocsin, server, monkeypatch, tmp_path):
    monkeypatch.setenv("TOCSIN_SERVER", server.address)
    monkeypatch.setenv("TOCSIN_TOKEN", ADMIN_TOKEN)
    path = tmp_path / "all.yaml"
    document = {
        "namespaces": [{"namespace_id": "ops", "allowed_hosts": ["10.0.0.0/8"]}],
        "behaviors": [{"behavior_id": "ops/job", "worker": {}}],
        "schedules": [{"schedule_id": "ops/job", "behavior_id": "ops/job", "every": "1h"}],
        "grants": [{"principal": "bob", "schedule_id": "ops/job", "level": "INVOKE"}],
    }
    path.write_text(yaml.safe_dump(document))
    assert "all.yaml:5: grants[0].level" in tocsin("apply", path, code=Exit.INVALID).err
    path.write_text(yaml.safe_dump(document).replace("INVOKE", "READ"))
    assert "4 to create" in tocsin("diff", path, code=Exit.FAILED).out
    tocsin("apply", path)
    tocsin("diff", path)
    exported = tocsin("export", "--json").json
    assert document["namespaces"][0] in exported["namespaces"]
    # Its grants outlast a schedule, and another server would refuse them.
    tocsin("schedule", "delete", "ops/job")
    assert "bob" in str(exported["grants"])
    assert "bob" not in tocsin("export").out
