"""The commit that first brought a line in, as `ctx why` tells it from git alone."""

import time

import pytest

from ctx_ls.history.commits.hosting import hosting_of
from ctx_ls.history.commits.messages import body_of, issues_in, pull_request_in
from tests.sandbox import Repo

RETRY = """def push_with_retry(remote, branch, attempts=3):
    for attempt in range(attempts):
        if remote.push(branch, timeout=PUSH_TIMEOUT):
            return True
        time.sleep(backoff_seconds(attempt))
    raise PushRefused(remote.name, branch)
"""
OTHER = 'def greeting(customer):\n    return f"Dear {customer.title} {customer.surname},"\n'
MESSAGE = "Retry pushes that the mirror refuses (#12)\n\nIt drops one in ten.\n\nFixes #7\nSigned-off-by: dev"


def change(repo, message, path, old, new):
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new))
    return repo.commit(message)


def why(repo, target):
    (span,) = repo.json("why", target)["files"][0]["ranges"]
    return span


def unseen(repo, target):
    return " ".join(repo.json("why", target)["files"][0]["unseen"])


@pytest.fixture
def origin(repo):
    repo.write("sync.py", OTHER)
    repo.commit("Greet customers by title")
    repo.write("sync.py", f"{OTHER}\n\n{RETRY}")
    return repo.commit(MESSAGE)


def test_a_line_keeps_its_origin_through_edits_moves_renames_and_a_formatter(repo, origin):
    edited = change(repo, "Wait longer for slow mirrors", "sync.py", "PUSH_TIMEOUT", "PUSH_TIMEOUT * 2")
    wrapped = "remote.push(\n            branch,\n            timeout=PUSH_TIMEOUT * 2,\n        )"
    change(repo, "Run the formatter", "sync.py", "remote.push(branch, timeout=PUSH_TIMEOUT * 2)", wrapped)
    repo.write("push.py", "import time\n" + repo.read("sync.py").removeprefix(OTHER))
    repo.write("sync.py", OTHER)
    repo.commit("Split the module")
    repo.git("mv", "push.py", "naïve push.py")
    repo.commit("Rename the module")
    span = why(repo, "naïve push.py:8")
    assert (span["origin"], span["certain"], span["changes"]) == (origin, True, [edited])
    assert (span["summary"], span["lead"], span["intent"]) == ("Retry pushes that the mirror refuses", "commit", None)
    assert why(repo, "naïve push.py:11")["changes"] == []
    places = repo.json("show", origin[:7])["lines"]
    assert {each["path"] for each in places} == {"naïve push.py"} and places[-1]["end"] == 12


def test_a_copy_is_explained_by_the_commit_that_made_it(repo, origin):
    repo.write("mirror.py", RETRY)
    copy = repo.commit("Give the backup mirror its own retries")
    assert why(repo, "mirror.py:3")["origin"] == copy


def test_a_merge_is_followed_into_its_branch_and_names_the_pull_request(repo, origin):
    repo.git("remote", "add", "origin", "https://dev:hunter2@github.com/acme/shop.git")
    repo.git("checkout", "-qb", "jitter")
    born = change(repo, "Spread the retries out", "sync.py", "    raise", "        sleep(random_jitter())\n    raise")
    repo.git("checkout", "-q", "main")
    change(repo, "Use first names", "sync.py", "customer.surname", "customer.given_name")
    repo.git("merge", "--no-ff", "jitter", "-m", "Merge pull request #31 from acme/jitter\n\nAvoid retry storms")
    answer = repo.json("why", "sync.py:9-10")
    assert [span["origin"] for span in answer["files"][0]["ranges"]] == [origin, born]
    fields = ("body", "pull_request", "issues", "url")
    assert [[answer["commits"][sha][name] for name in fields] for sha in (origin, born)] == [
        ["It drops one in ten.", 12, [7], f"https://github.com/acme/shop/commit/{origin}"],
        ["", 31, [], f"https://github.com/acme/shop/commit/{born}"],
    ]
    text = repo.ctx("why", "sync.py:10").stdout
    assert "Spread the retries out" in text and "https://github.com/acme/shop/pull/31" in text
    assert "hunter2" not in text + str(answer)


def test_commits_that_the_project_tells_blame_to_ignore_are_no_changes(repo, origin):
    sweep = change(repo, "Sweep", "sync.py", "time.sleep(backoff_seconds(attempt))", "time.sleep(pause(number))")
    assert sweep in [(span := why(repo, "sync.py:9"))["origin"], *span["changes"]]
    repo.write(".git-blame-ignore-revs", f"\ufeff# A sweep\r\n{sweep.upper()}\r\n")
    assert ((span := why(repo, "sync.py:9"))["origin"], span["changes"]) == (origin, [])


def test_uncommitted_lines_have_no_origin_and_nothing_is_written_in_the_worktree(repo, origin):
    repo.write("sync.py", ("import os\n" + repo.read("sync.py")).replace("\n", "\r\n"))
    before = sorted(repo.root.rglob("*"))
    spans = repo.json("why", "sync.py")["files"][0]["ranges"]
    assert (spans[0]["end"], spans[0]["summary"], spans[0]["origin"], spans[-1]["origin"]) == (1, "", None, origin)
    repo.ctx("show", origin)
    assert sorted(repo.root.rglob("*")) == before


def test_the_walk_after_a_new_commit_agrees_with_a_cold_one(repo, origin, scratch):
    repo.json("why", "sync.py")
    change(repo, "Try five times", "sync.py", "attempts=3", "attempts=5")
    assert repo.json("why", "sync.py") == repo.clone(scratch / "cold", scratch / "other").json("why", "sync.py")


@pytest.mark.parametrize(
    ("option", "words"), [("--depth=1", "shallow"), ("--filter=blob:none", "partial"), ("--filter=tree:0", "partial")]
)
def test_a_cut_history_is_told_and_nothing_is_fetched(repo, origin, scratch, option, words):
    change(repo, "Try five times", "sync.py", "attempts=3", "attempts=5")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, repo.root.as_uri(), scratch / "clone")
    clone = Repo(scratch / "clone", repo.home)
    objects = sorted((clone.root / ".git/objects").rglob("*"))
    assert words in unseen(clone, "sync.py:7") and not why(clone, "sync.py:7")["certain"]
    assert words in clone.ctx("why", "sync.py:7").stdout
    assert not clone.json("show", "HEAD")["complete"]
    assert sorted((clone.root / ".git/objects").rglob("*")) == objects


def test_files_without_a_history_or_without_lines_get_a_true_answer(repo, scratch):
    repo.write("new.py", OTHER)
    assert "no commits yet" in unseen(repo, "new.py:1")
    repo.write("logo.png", b"\x89PNG\0\0")
    repo.write("huge.txt", "a line\n" * 400_000)
    repo.commit("Add the logo for invoices")
    assert "Add the logo for invoices" in unseen(repo, "logo.png") and "2 MB" in unseen(repo, "huge.txt")
    repo.write("later.py", OTHER)
    assert "in no commit yet" in unseen(repo, "later.py")
    plain = Repo(scratch / "plain", repo.home, git=False)
    plain.write("a.py", OTHER)
    assert "not a git repository" in unseen(plain, "a.py")
    assert "no line 9" in repo.ctx("why", "new.py:9", status=2).stderr


def test_a_submodules_lines_come_from_its_own_history(repo, origin, scratch):
    outer = Repo(scratch / "outer", repo.home)
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", repo.root, "vendor")
    outer.commit("Vendor the shop")
    assert why(outer, "vendor/sync.py:7")["origin"] == origin


def test_the_story_reads_from_the_summary_to_the_latest_change(repo, origin):
    repo.write("docs/adr/0001-retry.md", "---\nstatus: accepted\nfiles: [sync.py]\n---\n# Retry idempotent calls\n")
    repo.write("sync.py", repo.read("sync.py").replace("attempts=3", "attempts=5"))
    repo.commit("Try five times \x1b[31m", at=time.time() + 60)
    text = repo.ctx("why", "sync.py:5").stdout
    parts = [
        "attempts=5",
        "Retry pushes",
        "It drops one in ten.",
        "Added by dev",
        "Changed by dev: Try five",
        "ADR-0001",
    ]
    assert sorted(parts, key=text.index) == parts
    assert "Signed-off-by" not in text and "\x1b" not in text
    assert repo.json("show", "adr-1")["lines"] == [{"path": "sync.py", "start": 1, "end": 10}]
    assert "Nothing here has the id" in repo.ctx("show", "ffffffff", status=2).stderr


def test_show_finds_an_old_line_that_a_commit_only_changed(repo):
    repo.write("sync.py", OTHER)
    repo.commit("Greet customers by title", at=time.time() - 400 * 86_400)
    repo.write("sync.py", OTHER + RETRY)
    born = repo.commit(MESSAGE, at=time.time() - 300 * 86_400)
    edited = change(repo, "Try five times", "sync.py", "attempts=3", "attempts=5")
    shown = repo.json("show", edited)
    assert shown["lines"] == [{"path": "sync.py", "start": 3, "end": 3}] and shown["complete"]
    # That walk stopped early, so it must not have been kept as the lines' origins.
    assert [why(repo, "sync.py:3")[key] for key in ("origin", "certain", "changes")] == [born, True, [edited]]
    assert why(repo, "sync.py:1")["origin"] != born


@pytest.mark.parametrize(
    ("remote", "commit", "pull_request"),
    [
        ("git@github.com:acme/shop.git", "github.com/acme/shop/commit/1", "pull/2"),
        ("ssh://git@ssh.github.com:443/acme/shop", "github.com/acme/shop/commit/1", "pull/2"),
        ("https://oauth2:p@ss/w#rd@gitlab.com/a/b/shop.git/", "gitlab.com/a/b/shop/-/commit/1", "merge_requests/2"),
        ("https://gitlab.acme.invalid:8443/a/shop?token=x", "gitlab.acme.invalid:8443/a/shop/-/commit/1", "requests/2"),
        ("https://dev@bitbucket.org/acme/shop.git", "bitbucket.org/acme/shop/commits/1", "pull-requests/2"),
        ("https://acme@dev.azure.com/acme/p/_git/shop", "dev.azure.com/acme/p/_git/shop/commit/1", "pullrequest/2"),
        ("git@ssh.dev.azure.com:v3/acme/p/shop", "dev.azure.com/acme/p/_git/shop/commit/1", "pullrequest/2"),
    ],
)
def test_links(remote, commit, pull_request):
    hosting = hosting_of(remote)
    assert hosting.commit_url("1") == f"https://{commit}" and hosting.pull_request_url(2).endswith(pull_request)


@pytest.mark.parametrize("remote", ["/srv/github/shop.git", "https://git.acme.invalid/shop", "C:\\shop", ""])
def test_an_unknown_host_gets_no_links(remote):
    assert hosting_of(remote) is None


@pytest.mark.parametrize(
    ("message", "body", "pull_request", "issues"),
    [
        ("Cap it\r\n\r\nNote: it leaks.\r\n\r\nCo-authored-by: dev <d@e.invalid>", "Note: it leaks.", None, []),
        ("Cap it (#5)\n\n<!-- Link #1 -->\n## Why\nIt leaks.\n## Checklist\n- [x] Tests", "## Why\nIt leaks.", 5, []),
        ("Merge branch 'cap'\n\nCap it\n\nCloses #8\n\nSee merge request a/shop!6", "Cap it", 6, [8]),
        ("Merged in cap (pull request #9)\n\nSHOP-4 Read UTF-8", "SHOP-4 Read UTF-8", 9, ["SHOP-4"]),
        ("Cap it\n\n--HG--\nbranch : trunk", "", None, []),
        ("Merged PR 11: Cap it\n\nAs in other/lib#3.", "As in other/lib#3.", 11, ["other/lib#3"]),
    ],
)
def test_messages(message, body, pull_request, issues):
    assert (body_of(message), pull_request_in(message), issues_in(message, "a/shop")) == (body, pull_request, issues)
