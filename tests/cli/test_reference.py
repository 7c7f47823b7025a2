from scripts.reference import pages


def test_the_reference_pages_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert not stale, "run `python -m scripts.reference`"
