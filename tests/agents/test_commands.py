"""What hooks and outcomes make of shell commands and patches."""

import json
import os

import pytest

from ctx_ls.agents.common.shell.effects import authored_paths, has_failed, only_reads
from ctx_ls.agents.common.shell.planned_edits import planned_edits
from ctx_ls.agents.common.shell.results import looks_failed, outcome_of_tests
from ctx_ls.agents.registry import parse_event
from ctx_ls.hooks import edit_preview
from tests.claude import Session
from tests.code import SHIP
from tests.editor import span, until
from tests.hooks import Agent, Denied

CART = "src/cart.py"


def test_only_the_files_that_a_command_writes_itself_are_its_own(repo):
    for name in ("a.py", "b.py", "sub/a.py"):
        repo.write(name, "")
    expected = {
        "uv run pytest -q a.py | tee b.py": "",
        "go build a.py; npm test -- b.py": "",
        "python a.py": "",
        "python a.py b.py": "b.py",
        "ruff format a.py": "",
        "sed -i s/x/y/ a.py && ruff format a.py b.py && pytest b.py": "a.py",
        "sed -i s/x/y/ a.py && git add a.py b.py && git commit -m 'run black; git checkout'": "a.py",
        "git checkout -b topic && perl -pi -e s/x/y/ a.py": "a.py",
        "git checkout -- b.py; sed -i s/x/y/ a.py b.py": "a.py",
        "gh pr view 1; git config x y; sed -i s/x/y/ a.py": "a.py",
        'git commit -m "$(cat <<\'END\'\nIt\'s "done" :)\n`rm a.py`\nrm b.py\nEND\n)"': "",
        "git stash pop && sed -i s/x/y/ a.py": "",
        "echo 'formatted by prettier; cp it' >> a.py": "a.py",
        "python - <<'END'\nimport os\n# git checkout; black .\nopen('a.py', 'w')\nEND": "a.py",
        "git show main:a.py | sed s/x/y/ > a.py": "",
        "cat b.py > a.py": "",
        "sed s/x/y/ a.py > tmp && mv tmp a.py": "a.py",
        "cp a.py b.py; sed -i s/x/y/ a.py": "a.py",
        "for f in a.py b.py; do sed -i s/x/y/ $f; done": "a.py b.py",
        "grep -l x *.py | xargs -n 1 black": "",
        "find sub -name '*.txt' -exec sed -i s/x/y/ {} +": "sub",
        "(cd sub && sed -i s/x/y/ a.py); bash -lc 'sed -i s/x/y/ b.py'": "b.py sub/a.py",
    }

    def own(command):
        named, excepted = authored_paths(command, str(repo.root))
        return " ".join(sorted(os.path.relpath(path, repo.root) for path in {*named} - {*excepted}))

    assert {command: own(command) for command in expected} == expected


def test_commands_that_only_read():
    reading = ["cat a 2>/dev/null | head", "grep '>' a; git -C b log", 'echo "$(pwd)"', "ls # > a"]
    writing = ["cat a > b", 'echo "$(rm a)"', "sed -Ei s/a/b/ c", "find . -exec rm {} +", "ls\nrm a"]
    assert [*filter(only_reads, reading + writing)] == reading


@pytest.mark.parametrize(
    "script",
    [
        "2s/x/y/",
        "2,3s/x/y/g",
        "'3,$s/x/y/'",
        "'$s/x/y/'",
        "'/three/s/x/y/'",
        "'s/^x/y/;s/x$/z/'",
        "-e 's|x|a/b\\nc|' -e 1s/a/d/",
    ],
)
def test_sed_is_foreseen_as_sed_does_it(repo, script):
    repo.write("a.txt", text := "x one x\nx two x\nthree x x\nx four\n")
    (edit,) = planned_edits(command := f"sed -i {script} a.txt", str(repo.root), list)
    repo.run("bash", "-c", command)
    assert edit_preview.after(edit, text) == repo.read("a.txt") != text


def test_a_patch_is_placed_by_its_anchors_and_its_folder():
    text = "class A:\n    def f():\n        pass\nclass B:\n    def g():\n        pass\n    def f():\n        pass\n"

    def changed_lines(head, tail=""):
        patch = f"*** Begin Patch\n*** Update File: a.py\n{head}\n-        pass\n+        go()\n{tail}*** End Patch"
        call = {"tool_name": "Bash", "tool_input": {"command": f"cd 'my src' && apply_patch <<'END'\n{patch}\nEND"}}
        (edit,) = parse_event("codex", json.dumps(call | {"cwd": "/shop"}).encode(), {}).edits
        new = edit_preview.after(edit, text)
        assert (edit.path, edit_preview.before(edit, new)) == ("/shop/my src/a.py", text)
        return [number for number, line in enumerate(new.split("\n"), 1) if "go" in line]

    heads = ("@@", "@@ class B:", "@@ class B:\n@@ def f():")
    assert [*map(changed_lines, heads), changed_lines("@@", "*** End of File\n")] == [[3], [6], [8], [8]]


def is_denied(agent, command):
    try:
        agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    except Denied:
        return True
    return False


def test_which_commands_are_denied(shop):
    agent = Agent(shop)
    shop.write("src/notes.py", "# log(1) is called here\nlog(1)\n")
    expected = {"sed -i '1s/log/print/' src/notes.py": False, "sed -i '2s/log/print/' src/notes.py": True}
    assert {command: is_denied(agent, command) for command in expected} == expected
    shop.write(".context/constraints.yaml", "constraints: [{id: SALE, scope: src/, freeze: true}]")
    expected = dict.fromkeys([f"rm -f {CART}", "rm -r src", "cd src && git rm *.py", f"mv {CART} old.py"], True)
    expected |= dict.fromkeys(
        [f"git mv {CART} .", f"cp ruff.toml {CART}", f"sed -i /qty/d {CART}", f"date > {CART}"], True
    )
    expected["echo 1 | tee -a src/c*.py"] = True
    expected[f"git show HEAD:{CART} > {CART}"] = expected["cd src; git show @:./cart.py > cart.py"] = False
    expected[f"git show HEAD:{CART} >> {CART}"] = expected[f"git show HEAD:ruff.toml > {CART}"] = True
    expected |= dict.fromkeys(
        [f"cp {CART} old.py", f"echo 'rm {CART}'", "rm src/notes.py src/none", "rm ruff.toml"], False
    )
    assert {command: is_denied(agent, command) for command in expected} == expected


async def test_a_file_with_unsaved_changes_is_not_removed_at_once(shop, start_editor):
    editor = await start_editor(shop)
    editor.open(CART)
    editor.change(CART, "# mine\n", span(0, 0))
    await until(lambda: '"dirty": true' in json.dumps(shop.report("live.json")))
    for command in (f"rm {CART}", "git mv src lib"):
        agent = Agent(shop)
        assert [is_denied(agent, command) for _ in range(2)] == [True, False]


def test_a_formatter_beside_an_edit_does_not_cost_its_prompt_and_a_test_run_gets_none(shop):
    shop.write("made.py", "")
    session = Session(shop).ask(SHIP)
    agent = Agent(shop, session=session)
    agent.prompt(SHIP)
    write = "python -c \"open('made.py', 'w').write('total=price(sku)*quantity+shipping(sku)')\""
    agent.shell(f"{write} && ruff format -qn made.py")
    agent.shell("pytest --version other.py", lambda: shop.write("other.py", "tax = rate(country) * total / 100\n"))
    session.reply("Done.")
    assert (shop.why("made.py"), shop.why("other.py")) == ({1: SHIP}, {1: None})


def test_what_counts_as_a_test_run():
    runs = [
        "pytest -q",
        "cd a && CI=1 timeout 9 uv run python -m pytest",
        "npm run test:unit",
        "bash -lc 'go test ./...'",
    ]
    others = ["cat tests/test_x.py", "grep -E 'a|pytest' x", "cat a/pytest.ini", "pytest --version", "echo 'a; tox'"]
    assert [each for each in runs + others if list(outcome_of_tests(each, True, "3 passed", 0))] == runs
    outcomes = [("pytest", "logged: 1 failed\n3 passed"), ("pytest | tail", "1 failed")]
    assert [next(outcome_of_tests(each, True, output, 0)).outcome for each, output in outcomes] == [
        "success",
        "failure",
    ]
    assert not list(outcome_of_tests("pytest nope.py", False, "no tests ran in 0.01s\nERROR: file or directory", 0))


def test_a_status_that_only_means_no_is_no_failure():
    def fails(command, code):
        event = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": command}}
        return has_failed(parse_event("claude-code", json.dumps(event | {"error": f"Exit code {code}"}).encode(), {}))

    questions = ["grep -q a b", "cmp a b", "[ -f a ]", "git diff --quiet", "git -C lib grep a", "/usr/bin/diff a b"]
    assert [each for each in [*questions, "git push", "cat a"] if fails(each, 1)] == ["git push", "cat a"]
    assert fails("git diff nowhere", 128)


def test_output_that_only_speaks_of_errors_is_no_failure():
    crash = "Traceback (most recent call last):\n  File 'a.py'\nValueError: no"
    fine = [(crash, True), (f"{crash}\nRecovered; all done.", False), ("error: handled\n3 passed", False), ("", False)]
    failed = [(crash, False), ("cat: a: No such file or directory", True), ("=== 1 failed ===", False)]
    assert [each for each in fine + failed if looks_failed(*each)] == failed
    for agent, response in (
        ("codex", "$ make\nExit code: 2\n"),
        ("gemini", {"llmContent": "Output: a\nExit Code: 2\nb"}),
    ):
        event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "cat log"}}
        assert not parse_event(agent, json.dumps(event | {"tool_response": response}).encode(), {}).failed


@pytest.mark.parametrize(
    ("agent", "response", "expected"),
    [
        ("claude-code", {"stdout": "", "interrupted": False}, (0, False)),
        ("claude-code", {"stdout": "", "backgroundTaskId": "b5m4", "timedOutAfterMs": 1000}, (None, False)),
        ("claude-code", {"stdout": "", "returnCodeInterpretation": "No matches found"}, (None, False)),
        ("gemini", "Output: Signal: 9\nCommand was cancelled\nProcess Group PGID: 7", (0, False)),
        ("gemini", "Command moved to background (PID: 7). Output hidden. Press Ctrl+B to view.", (None, False)),
        ("gemini", "Output: (empty)\nSignal: 9\nProcess Group PGID: 7", (None, True)),
    ],
)
def test_a_command_that_did_not_end_well_has_no_exit_code_of_0(agent, response, expected):
    if agent == "gemini":
        response = {"llmContent": f"<untrusted_context>\n{response}\n</untrusted_context>"}
    event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "make"}}
    parsed = parse_event(agent, json.dumps(event | {"tool_response": response}).encode(), {})
    assert (parsed.exit_code, parsed.failed) == expected


def test_a_command_is_read_from_the_folder_where_it_started(shop):
    session = Session(shop).ask("Explain the cart")
    agent = Agent(shop, session=session)
    agent.prompt("Count the items lazily")
    command = "cd src && sed -i 's/len(items)/sum(1 for each in items)/' cart.py"
    agent.shell(command, meanwhile=lambda: agent.common.update(cwd=str(shop.root / "src")))
    session.ask("Count the items lazily", timestamp=json.loads(session.log.read_text())["timestamp"].replace("Z", "1Z"))
    assert shop.why(CART)[5] == "Count the items lazily"
