"""`ctx review`: what a change does, removes and takes back."""

import time

import pytest
from markdown_it import MarkdownIt

from tests.claude import Session
from tests.history.test_summary import EXPORT, LIMIT
from tests.history.test_undone_fixes import CHECK, FAULTY, FIX, FIXED, TOC
from tests.sandbox import Repo

ASKED = "Limit failed logins, so that passwords cannot be guessed"


@pytest.fixture
def branch(repo):
    """A branch with a request, a person's commit that undoes a fix, a removal, and an uncommitted mistake."""
    repo.git("remote", "add", "origin", "https://dev:hunter2@github.com/acme/shop.git")
    repo.write("ruff.toml", 'lint.select = ["F401"]\n')
    repo.write("docs/adr/0001-lockout.md", "---\nstatus: accepted\nfiles: [login.py]\n---\n# Lock accounts\n")
    repo.write(TOC, FAULTY)
    repo.commit("Add a table of contents", at=time.time() - 9000)
    repo.write("export.py", EXPORT)
    repo.commit("Export invoices for the accountant", at=time.time() - 8500)
    repo.write(TOC, FIXED)
    repo.fix = repo.commit(FIX, at=time.time() - 8000)
    repo.git("checkout", "-qb", "work")
    repo.session = Session(repo, clock=time.time() - 900).ask(ASKED).write("login.py", LIMIT)
    repo.asked = repo.commit("Add lockout")
    repo.write(TOC, FAULTY)
    repo.git("rm", "-q", "export.py")
    repo.by_hand = repo.commit("Simplify anchors and drop the export")
    repo.write("new.py", "import os\n")
    return repo


def test_a_branch(branch):
    branch.init()
    answer = branch.json("review", "--base", "main")
    (intent,) = branch.json("log")["intents"]
    asked, by_hand, rest = answer["changes"]
    assert asked == {"summary": ASKED, "intent": intent["id"], "commits": [branch.asked], "files": ["login.py"]}
    assert (by_hand["intent"], by_hand["commits"], by_hand["files"]) == (None, [branch.by_hand], ["export.py", TOC])
    assert (rest["summary"], rest["commits"]) == ("", []) and "new.py" in rest["files"]
    summary = "Keep the anchor when the title is empty"
    assert answer["undone"] == [
        {"path": TOC, "line": 3, "commit": branch.fix, "intent": None, "summary": summary, "pull_request": 812}
    ]
    assert [(each["path"], each["summary"]) for each in answer["removed"]] == [
        ("export.py", "Export invoices for the accountant")
    ]
    assert (answer["decisions"], answer["complete"]) == (["ADR-0001"], True)
    assert [(each["file"], each["code"]) for each in answer["findings"]] == [("new.py", "F401")]
    assert branch.json("review", "--base", "main", "--format", "json").keys() == answer.keys()

    for form in ("text", "markdown"):
        text = branch.ctx("review", "--base", "main", "--format", form).stdout
        assert [each for each in (ASKED, summary, "accountant", "Lock accounts", "F401") if each not in text] == []
        assert len(text.splitlines()) < 40 and "hunter2" not in text
    assert "[#812](https://github.com/acme/shop/pull/812)" in text
    annotations = branch.ctx("review", "--base", "main", "--format", "github").stdout.splitlines()
    assert annotations[0].startswith(f"::warning file={TOC},line=3,title=Undone fix::This takes back {branch.fix[:7]}")


def test_without_a_base_it_is_the_uncommitted_work_and_needs_no_store(branch):
    before = sorted(branch.root.rglob("*"))
    answer = branch.json("review")
    assert ([each["files"] for each in answer["changes"]], answer["undone"]) == ([["new.py"]], [])
    assert sorted(branch.root.rglob("*")) == before
    branch.commit()
    assert branch.ctx("review").stdout == "Nothing has changed since the last commit\n"
    assert "nowhere" in branch.ctx("review", "--base", "nowhere", status=2).stderr


@pytest.mark.parametrize("form", ["text", "markdown", "json", "github"])
def test_a_private_prompt_is_never_shown(branch, form):
    branch.git("checkout", "-q", "main")
    branch.session.ask("Fix the crash that our biggest customer hit").edit(TOC, "    used.add", f"{CHECK}    used.add")
    branch.session.ask("Add the secret partner's rates").write("rates.py", LIMIT.replace("login", "partner"))
    branch.commit("Harden anchors")
    branch.init("--privacy", "local_only")
    branch.session.ask("Prepare for the layoffs").write("staff.py", EXPORT.replace("invoice", "employee"))
    branch.write(TOC, FIXED)
    branch.git("rm", "-q", "rates.py")
    text = branch.ctx("review", "--format", form).stdout
    assert [word for word in ("biggest", "secret", "layoffs") if word in text] == [] and "Harden anchors" in text


def test_peoples_text_stays_text_in_a_comment(repo):
    repo.commit("Start")
    repo.git("checkout", "-qb", "work")
    subject = "Ask @octocat <img src=x> ![a](http://e.invalid) `<b>` #5 *now* & $x$ \\"
    repo.write("a`b @team.py", "x = 1\n")
    repo.commit(subject)
    text = repo.ctx("review", "--base", "main", "--format", "markdown").stdout
    parts = [child for token in MarkdownIt().parse(text) for child in token.children or []]
    assert {each.type for each in parts} <= {"text", "code_inline", "strong_open", "strong_close"}
    prose = "".join(each.content for each in parts if each.type == "text")
    assert (
        subject in prose.replace("\u200b", "") and "@octocat" not in prose and "#5" not in prose and "://" not in prose
    )


def test_a_huge_change_stays_under_the_size_limit(repo):
    repo.commit("Start")
    repo.git("checkout", "-qb", "work")
    for number in range(40):
        for part in range(8):
            repo.write(f"{'深' * 70}/{'層' * 60}{number}-{part}.py", "import os\n")
        repo.commit(f"Part {number} " + "<&> wide " * 400)
    text = repo.ctx("review", "--base", "main", "--format", "markdown").stdout
    assert len(text.encode()) < 65_536 and "320 files" in text and "and 32 more" in text


def test_before_the_first_commit_and_in_a_cut_clone(branch, scratch):
    young = Repo(scratch / "young", branch.home)
    young.write("a.py", "print(oops)\n")
    assert [each["code"] for each in young.json("review")["findings"]] == ["F821"]
    branch.git("checkout", "-q", "main")
    branch.git("config", "uploadpack.allowFilter", "true")
    for number, option in enumerate(["--depth=1", "--filter=blob:none"]):
        branch.git("clone", "-q", option, branch.root.as_uri(), scratch / str(number))
        clone = Repo(scratch / str(number), branch.home)
        clone.write(TOC, FAULTY)
        answer = clone.json("review")
        assert not answer["complete"] and "clone" in answer["unseen"][0]
