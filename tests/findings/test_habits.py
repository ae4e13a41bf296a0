"""Disclosure, dismissals, and what is learned from them."""

import pytest

from tests.editor import span, until
from tests.history.test_privacy import made_up

MODULES = ["os", "re", "io", "sys", "abc", "ast"]


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write("old.py", "import os\n")
    repo.commit()
    repo.init()
    repo.commit()


def ids(repo, *args):
    return [id for (id,) in repo.found(*args, fields=["id"])]


def test_levels_filters_and_what_was_seen(repo):
    repo.write("a.py", "import os\n\nprint(oops)\n")
    assert repo.ctx("check", "--level", "0", status=1).stdout == ""
    assert repo.ctx("findings", "--level", "1").stdout == "[1 now, 2 deferred]\n"
    assert "Relevant: 1 warning (1 fixable) in a.py" in repo.ctx("findings", "--level", "2").stdout
    assert set(repo.found("findings", fields=("disclosure_level", "seen_by_user"))) == {(2, False)}
    assert "Suggestion" not in repo.ctx("findings", "--severity", "error").stdout
    assert "Suggestion: Remove unused import" in repo.ctx("findings", "old.py", "--level", "4").stdout
    assert repo.found("findings", fields=("disclosure_level", "seen_by_user")) == [(3, True), (2, False), (4, True)]
    assert repo.report("immediate.json")["findings"][0]["seen_by_user"]
    assert repo.found("findings", "--new", "--tier", "relevant") == [("a.py", 1, "F401")]


def test_asking_for_a_category_raises_it(repo):
    repo.ctx("check")
    assert repo.found("findings", fields=["tier"]) == [("background",)]
    assert repo.found("findings", "--category", "unused_import", fields=["relevance_score"]) == [(0.65,)]
    repo.ctx("findings", "raise", "unused_import")
    assert repo.report("relevant.json")["count"] == 1


def test_a_rule_that_is_dismissed_sinks_within_bounds(repo):
    repo.write("a.py", "".join(f"import {module}\n" for module in MODULES))
    *dismissed, last = ids(repo, "check", "a.py")
    repo.ctx("findings", "dismiss", *dismissed)
    repo.write("a.py", "\n" + repo.read("a.py"))
    assert ids(repo, "findings") == [last]
    explained = repo.json("findings", "--explain", last)
    parts = {"file": 0.3, "severity": 0.15, "novelty": 0.3, "request": 0, "phase": 0, "learned": -0.3}
    assert (explained["parts"], explained["score"]) == (parts, 0.45)
    repo.ctx("findings", "restore", "F401", dismissed[0])
    assert repo.found("findings", fields=["relevance_score"]) == [(0.75,)] * 2


def test_fixes_raise_a_rule_and_are_counted(repo):
    for text in ("import os\n", "", "print(oops)\n", "print(1)\nimport re\n"):
        repo.write("a.py", text)
        repo.ctx("check", "a.py", status=None)
    repo.commit()
    repo.ctx("findings")
    stats = repo.json("stats")
    assert [stats[name] for name in ("saves", "interrupted", "surfaced", "fixed", "ignored")] == [4, 1, 3, 2, 1]
    assert (stats["interrupted_share"], stats["learned"]) == (0.25, {"F401": 0.03, "F821": 0.03})
    assert "1 of 4 (25%)" in repo.ctx("stats").stdout


def test_security_never_sinks_and_a_dismissal_opens_no_gate(repo):
    repo.write("a.py", "".join(f'A{number} = "ghp_{made_up(36)}"\n' for number in range(4)))
    *dismissed, last = ids(repo, "check", "a.py")
    assert "security" in repo.ctx("findings", "dismiss", "--rule", "secret", status=2).stderr
    repo.ctx("findings", "dismiss", *dismissed)
    assert repo.json("findings", "--explain", last)["parts"]["learned"] == 0
    repo.git("add", "-A")
    assert len(repo.found("check", "--staged", status=1)) == 4


def test_a_snooze_ends(repo):
    repo.ctx("check")
    repo.ctx("findings", "snooze", "--rule", "F401")
    assert repo.found("findings") == []
    assert "F401" in repo.ctx("findings", "restore").stdout
    repo.ctx("findings", "snooze", "--rule", "F401", "--for", "0d")
    assert len(repo.found("findings")) == 1


@pytest.mark.parametrize(("title", "left"), [("Dismiss this F401", 1), ("Snooze every F401 for a day", 0)])
async def test_from_the_editor(repo, start_editor, title, left):
    editor = await start_editor(repo)
    editor.open("old.py", "import os\nimport re\n")
    call = next(action for action in await editor.actions("old.py", span(0, 0)) if action.title == title)
    await editor.execute(call)
    await until(lambda: len(editor.shown("old.py")) == left)
    assert repo.found("check") == []
