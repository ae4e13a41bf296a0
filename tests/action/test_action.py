"""The GitHub Action's real steps, and the jobs that the manual gives."""

import json
import re
import shutil
import threading

import pytest

from ctx_ls.base.yaml_documents import parse_yaml
from tests.action.github import BASIC, BOT, TOKEN, GitHub
from tests.action.runner import ACTION, FOLDER, TOP, run_job
from tests.code import NO_PRINT

MARKER = "<!-- ctx-ls -->"
PRINTS = {"src/cart.py": "print(1)\nprint(2)\n"}
CLEAN = {"src/cart.py": "print(1)\nb = 2\n"}
FOUND = "::error file=src/cart.py,line=2,endLine=2,col=1,endColumn=8,title=NO-PRINT::Use the logger. (ADR-004)"
WORKFLOW, GITLAB, _ = re.findall(r"(?s)```yaml\n(.*?)```", (TOP / "docs/guides/ci.md").read_text())


@pytest.fixture
def hub(repo):
    repo.write(".context/constraints.yaml", NO_PRINT)
    repo.write("src/cart.py", "print(1)\n")
    repo.write("web/page.py", "a = 1\n")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit("Start")
    with GitHub(repo) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def commit_on(repo, branch, files, message="Work"):
    repo.git("checkout", "-qB", branch, "main")
    for path, text in files.items():
        repo.write(path, text)
    return repo.commit(message)


def pull_request(hub, files, message="Work"):
    """The event, and GitHub's trial merge. Meanwhile main has gained a violation, which the event does not know."""
    repo = hub.repo
    base, tip = repo.git("rev-parse", "main"), commit_on(repo, "work", files, message)
    commit_on(repo, "main", {f"src/theirs_{base}.py": "print(3)\n"})
    repo.git("checkout", "-q", "--detach")
    repo.git("merge", "-q", "--no-ff", "--no-edit", tip)
    repo.git("update-ref", "refs/pull/7/merge", "HEAD")
    return {"pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": tip}}}, repo.git("rev-parse", "HEAD")


def on_request(hub, files, **options):
    return run_job(hub, "pull_request", *pull_request(hub, files), **options)


@pytest.mark.parametrize("checkout", [{}, {"persist": False}, {"persist": False, "sparse": "web"}], ids=str)
def test_a_pull_request_is_blocked_for_what_it_adds(hub, checkout):
    job = on_request(hub, PRINTS, **checkout)
    assert (job.status, job.log) == (1, [FOUND])
    assert "found a blocker" in job.summary and "NO-PRINT" in job.summary
    assert [each["body"] for each in hub.comments] == [f"{MARKER}\n{job.summary.strip()}"]
    assert (BASIC in job.workspace.read(".git/config")) == (not checkout)
    assert job.workspace.git("status", "--porcelain") == ""


def test_a_checkout_of_the_requests_own_commit(hub):
    event, merge = pull_request(hub, PRINTS)
    job = run_job(hub, "pull_request", event, merge, head=event["pull_request"]["head"]["sha"])
    assert (job.status, job.log) == (1, [FOUND])


def test_an_undone_fix_is_shown_and_does_not_block(hub):
    plain = "def share(total, people):\n    return total / len(people)\n"
    fixed = plain.replace("    return", "    if not people:\n        raise NobodyToPay(total)\n    return")
    commit_on(hub.repo, "main", {"src/share.py": plain})
    commit_on(hub.repo, "main", {"src/share.py": fixed}, "Fix a crash when nobody pays")
    job = on_request(hub, {"src/share.py": plain})
    (annotation,) = job.log
    assert (job.status, annotation.startswith("::warning file=src/share.py")) == (0, True)
    assert "Fix a crash when nobody pays" in job.summary


@pytest.mark.parametrize(("login", "inputs"), [(BOT, {}), ("dev", {}), ("app[bot]", {"comment-author": "app[bot]"})])
def test_one_comment_is_kept_up_to_date_and_no_other_is_touched(hub, login, inputs):
    hub.login = login
    for author in ["someone", None, "other[bot]"] * 70:
        hub.add(author, f"{MARKER}\nNot ours")
    hub.add(login, f"Another job's comment, which quotes {MARKER}")
    others = json.dumps(hub.comments)
    assert on_request(hub, PRINTS, inputs=inputs).status == 1
    request = pull_request(hub, CLEAN)
    for _ in range(2):
        assert run_job(hub, "pull_request", *request, inputs=inputs)[:2] == (0, [])
    assert (hub.writes, json.dumps(hub.comments[:-1])) == (["POST", "PATCH"], others)
    assert "passed" in hub.comments[-1]["body"]


@pytest.mark.parametrize(("refusal", "files", "status"), [(403, CLEAN, 0), (403, PRINTS, 1), (502, CLEAN, 0)])
def test_a_comment_that_is_refused_leaves_the_summary_and_the_result(hub, refusal, files, status):
    hub.write_status = refusal
    job = on_request(hub, files)
    assert (job.status, hub.comments, "Review" in job.summary) == (status, [], True)
    assert job.log[-1].startswith("::warning") and ("read-only" in job.log[-1]) == (refusal == 403)


def test_pushes_and_merge_groups(hub):
    repo, nothing = hub.repo, "0" * 40
    start, branch = repo.git("rev-parse", "main"), commit_on(repo, "work", PRINTS)
    later, pushed = repo.commit("More"), commit_on(repo, "main", CLEAN)
    for name, event, sha, ref, inputs, expected in [
        ("push", {"before": start}, pushed, "main", {}, (0, [])),
        ("push", {"before": nothing}, branch, "work", {}, (1, [FOUND])),
        ("push", {"before": branch}, later, "work", {}, (1, [FOUND])),
        ("push", {"before": branch}, later, "work", {"base": branch}, (0, [])),
        ("merge_group", {"merge_group": {"base_sha": start}}, later, "gh-readonly-queue/main/pr-7", {}, (1, [FOUND])),
        ("push", {"before": nothing}, start, "main", {}, (1, [FOUND.replace("ine=2", "ine=1")])),
    ]:
        assert run_job(hub, name, event, sha, f"refs/heads/{ref}", inputs=inputs)[:2] == expected, (event, ref)
    assert hub.comments == []


def test_what_cannot_be_checked_fails_and_replaces_an_old_pass(hub):
    event, merge = pull_request(hub, CLEAN)
    target = hub.repo.git("rev-parse", "main")
    for name, sha, inputs, cause in [
        ("pull_request", merge, {"base": "no-such-branch"}, "no-such-branch"),
        ("pull_request", merge, {"trust": "yes"}, "true or false"),
        ("pull_request_target", target, {}, "does not hold this pull request"),
        ("pull_request_target", merge, {"trust": "true"}, "turn it off"),
    ]:
        hub.comments.clear()
        hub.add(BOT, f"{MARKER}\npassed")
        job = run_job(hub, name, event, sha, inputs=inputs)
        assert (job.status, job.log[0].startswith("::error"), cause in job.log[0]) == (2, True, True), job.log
        assert [cause in each["body"] for each in hub.comments] == [True]


def test_the_changes_text_stays_text(hub):
    name = "src/$(touch ran) @team <b>\n::add-mask::x\n.py"
    request = pull_request(hub, {name: "\0", f"{name}i": "a = oops\n"}, "::error::Subject `touch ran` @team")
    job = run_job(hub, "pull_request", *request, inputs={"comment-author": "$(touch ran)"})
    assert job.status == 2
    assert [line for line in job.log if not re.match("::error (file=src/|title=ctx-ls::)", line)] == []
    assert not re.search("@team|<b>", re.sub(r"(`+).*?\1", "", job.summary))
    assert list(job.workspace.root.rglob("ran")) == []
    assert [step["name"] for step in ACTION["runs"]["steps"] if "${{" in step["run"]] == []


def test_trusted_tools_run_without_the_token_and_a_subfolder_has_its_own_comment(hub):
    command = ["sh", "-c", f"env > {hub.repo.home}/env; echo page.py:1:Odd"]
    tool = {"name": "house", "command": command, "regex": r"(?P<file>.+):(?P<line>\d+):(?P<message>.+)"}
    request = pull_request(
        hub, {"web/.context/project.yaml": json.dumps({"findings": {"tools": tool}}), "web/page.py": "b = 1\n"}
    )
    job = run_job(hub, "pull_request", *request, inputs={"working-directory": "web", "trust": "true"})
    assert (job.status, [line.partition(",")[0] for line in job.log]) == (0, ["::warning file=web/page.py"])
    assert TOKEN not in (hub.repo.home / "env").read_text()
    assert list(hub.repo.home.glob(".local/share/ctx-ls/trusted/*")) == []
    for inputs, number in (({"comment": "false"}, 1), ({}, 2)):
        run_job(hub, "pull_request", *request, inputs=inputs)
        assert len(hub.comments) == number


@pytest.mark.timeout(600)
def test_it_installs_itself_and_imports_nothing_from_the_change(hub):
    planted = dict.fromkeys(("venv.py", "pip.py", "workflow.py", "json.py"), "raise SystemExit(9)\n")
    job = on_request(hub, PRINTS | planted, install=True)
    assert (job.status, job.log[-1], len(hub.comments)) == (1, FOUND, 1)


def test_the_manuals_workflow_and_the_scripts_pass_their_linters(repo, install):
    install("actionlint", "shellcheck")
    shutil.copytree(FOLDER, repo.root / ".github/actions/check")
    local = WORKFLOW.replace("OWNER/ctx-ls/.github/actions/check@REF", "./.github/actions/check")
    documented = re.findall(r"(?m)^\| `([a-z-]+)` \| .* \| .* \|$", (TOP / "docs/guides/ci.md").read_text())
    assert sorted(documented) == sorted(ACTION["inputs"])
    repo.write(".github/workflows/manual.yml", WORKFLOW)
    repo.write(".github/workflows/local.yml", f"{local}        with: {json.dumps(dict.fromkeys(documented, 'a'))}\n")
    assert repo.run("actionlint").stdout == ""
    # Actionlint reads an action's inputs, but not its steps.
    scripts = [step["run"] for step in ACTION["runs"]["steps"]] + parse_yaml(GITLAB, "job")["ctx"]["script"]
    repo.run(
        "shellcheck",
        "--shell=bash",
        FOLDER / "install.sh",
        "-",
        stdin="\n".join(sorted(scripts, key=lambda each: each.startswith("exit"))),
    )


@pytest.mark.parametrize("is_merged", [False, True])
def test_the_manuals_gitlab_job(hub, is_merged):
    repo, (event, merge) = hub.repo, pull_request(hub, PRINTS)
    env = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": event["pull_request"]["base"]["sha"]}
    env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = repo.git("rev-parse", "main") if is_merged else ""
    repo.git("checkout", "-q", merge if is_merged else "work")
    done = repo.run("bash", "-ec", "\n".join(parse_yaml(GITLAB, "job")["ctx"]["script"]), env=env, status=1)
    assert "1 finding, 1 blocking" in done.stdout and "NO-PRINT" in repo.read("review.md")
