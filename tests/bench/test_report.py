"""How results gather, and what the manual says of them."""

import shutil
from xml.etree import ElementTree

from bench.figures import MEMORY, RATE
from bench.report import CHART, DETAILS, SUMMARY, details, summary, write_docs
from bench.results import Result, Source, load, save
from bench.targets import judge
from bench.worker import ROOT

PEERS = {"Graphile Worker": [3000], "APScheduler": [500], "PgQueuer": [1000], "DBOS": [100]}
BURST = {"Tocsin": [1000, 9000, 20_000], **PEERS}


def run(commit, **workloads):
    results = {
        workload: Result(
            "a burst",
            Source(commit, "a machine."),
            {name: {RATE: values, MEMORY: [len(name)]} for name, values in rates.items()},
        )
        for workload, rates in workloads.items()
    }
    judge(results)
    return results


def cells(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]


def test_targets_compare_medians_with_the_best_peer_and_show_a_miss():
    results = run("a1", burst=BURST, plain={"Tocsin": [2500]})
    assert ["Tocsin", "9,000 (1,000–20,000)", "6"] in cells(details(results))
    rows = cells(summary(results))
    assert ["`burst`: rate / Graphile Worker's", "3×", "at least 2×", "met", "a1"] in rows
    assert ["`burst`: rate / best Python peer's", "9×", "at least 10×", "**missed**", "a1"] in rows
    assert ["`plain`: rate / best Python peer's", "2.5×", "at least 2×", "met", "a1"] in rows


def test_no_target_is_judged_against_only_some_of_the_peers():
    assert not summary(run("a1", burst={"Tocsin": [9000], "DBOS": [100]}))


def test_a_later_run_replaces_only_its_workloads_and_is_not_compared_with_the_earlier(tmp_path):
    path = tmp_path / "results.json"
    save(path, run("a1", burst=BURST, plain={"Tocsin": [2500]}, varied={"Tocsin": [4500]}))
    save(path, run("b2", plain={"Tocsin": [7777]}))

    targets = summary(load(path))
    assert ["`varied`: rate / `burst`'s", "0.5×", "at least 0.5×", "met", "a1"] in cells(targets)
    assert "`plain`" not in targets
    earlier, later = details(load(path)).split("## Commit b2")
    assert "4,500" in earlier
    assert "2,500" not in earlier
    assert "7,777" in later


def test_writing_the_pages_replaces_their_results_and_nothing_else(tmp_path):
    shutil.copytree(ROOT / "docs", tmp_path, dirs_exist_ok=True)

    write_docs(run("a1", burst={"Tocsin": [123_456]}), tmp_path)
    write_docs(run("b2", burst=BURST) | run("c3", plain={"Tocsin": [7777]}), tmp_path)

    for name in (SUMMARY, DETAILS):
        original, text = ((it / name).read_text("utf-8") for it in (ROOT / "docs", tmp_path))
        assert "b2" in text
        assert "123,456" not in text
        assert text.startswith(original.partition("<!-- results -->")[0])
        assert text.endswith(original.partition("<!-- end of results -->")[2])
    drawn = set(ElementTree.parse(tmp_path / CHART).getroot().itertext())
    assert {"Tocsin", "9,000", "DBOS"} <= drawn
    assert "7,777" not in drawn
