"""How the commands list what is wrong in files."""


def test_the_problems_of_several_files_are_counted_together(tocsin, write):
    paths = [write(name, "nonsense\nmore nonsense\n") for name in ("one", "two")]
    ran = tocsin("import", "crontab", *paths, "--out", "out", code=2)
    *problems, summary = ran.err.splitlines()
    assert [line.partition(": ")[0] for line in problems] == ["one:1", "one:2", "two:1", "two:2"]
    assert summary == "tocsin: 4 problems, listed above"


def test_only_the_first_twenty_are_listed_and_none_can_steer_the_terminal(tocsin, write):
    path = write("\x1b[2J", "nonsense\n" * 50)
    ran = tocsin("import", "crontab", path, "--out", "out", code=2)
    *problems, summary = ran.err.splitlines()
    assert (len(problems), summary) == (20, "tocsin: over 20 problems, listed above")
    assert "\x1b" not in ran.err
