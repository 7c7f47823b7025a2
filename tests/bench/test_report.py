"""How results gather, and what the performance page says of them."""

from xml.etree import ElementTree

from bench.figures import MEMORY, RATE
from bench.report import CHART, report, write_docs
from bench.results import Result, begin
from bench.worker import ROOT


def burst(**rates):
    rows = {name: {RATE: values, MEMORY: [len(name)]} for name, values in rates.items()}
    return Result("a burst", "a machine.", rows)


def cells(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]


BURST = burst(Tocsin=[1000, 9000, 20_000], APScheduler=[500], PgQueuer=[1000], DBOS=[100])


def test_targets_compare_medians_with_the_best_peer_and_show_a_miss():
    rows = cells(report({"burst": BURST, "plain": burst(Tocsin=[2500])}))
    assert ["Tocsin", "9,000 (1,000–20,000)", "6"] in rows
    assert ["`burst`: rate / best peer's", "9×", "at least 10×", "**missed**"] in rows
    assert ["`burst`: memory / smallest peer's", "1.5×", "at most 1×", "**missed**"] in rows
    assert ["`plain`: rate / best peer's", "2.5×", "at least 2×", "met"] in rows


def test_no_target_is_judged_against_only_some_of_the_peers():
    assert "Targets" not in report({"burst": burst(Tocsin=[9000], DBOS=[100])})


def test_a_new_run_keeps_the_rows_of_other_systems_only_while_they_compare():
    assert list(begin(BURST, BURST.setup, BURST.machine, {"DBOS"}).rows) == ["DBOS"]
    assert not begin(BURST, "a smaller burst", BURST.machine, {"DBOS"}).rows
    assert not begin(BURST, BURST.setup, "another machine.", {"DBOS"}).rows


def test_writing_the_page_replaces_its_results_and_nothing_else(tmp_path):
    original = (ROOT / "docs" / "performance.md").read_text(encoding="utf-8")
    page = tmp_path / "performance.md"
    page.write_text(original, encoding="utf-8")

    write_docs({"burst": burst(Tocsin=[123_456])}, page)
    write_docs({"burst": BURST}, page)

    text = page.read_text(encoding="utf-8")
    assert "9,000 (1,000–20,000)" in text
    assert "123,456" not in text
    assert text.startswith(original.partition("<!-- results -->")[0])
    assert text.endswith(original.partition("<!-- end of results -->")[2])
    assert {"Tocsin", "9,000", "DBOS"} <= set(
        ElementTree.parse(tmp_path / CHART).getroot().itertext()
    )
