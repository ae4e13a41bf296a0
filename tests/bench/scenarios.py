"""ctx beside ai-blame, on small histories: how many of an agent's lines are still known, and how many wrongly.

    python -m tests.bench.scenarios --ai-blame PATH

ai-blame reads the same Claude Code log. It shows a model and a time, not a prompt, so for it a line counts as
known when it names any agent. A person's line that is given to an agent counts as wrong.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

from tests.claude import MODEL, Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX
from tests.sandbox import BIN, Repo


def squash(repo):
    repo.git("reset", "-q", "--soft", "HEAD~2")


def rename(repo):
    repo.git("mv", "shop.py", "store.py")


def reformat(repo):
    repo.run(BIN / "ruff", "format", "--no-cache", "--line-length=40", "--config=format.indent-style='tab'", ".")


def edit_above(repo):
    repo.write("shop.py", "import ledger\nimport rates\n\n\n" + repo.read("shop.py"))


def plain_clone(repo):
    repo.run("rm", "-r", repo.home / ".claude", ".git/ctx", ".context/.ctxd")


SCENARIOS = {
    "intact": [],
    "a person adds lines above": [edit_above],
    "squashed": [squash],
    "renamed": [rename],
    "reformatted": [reformat],
    "squashed, renamed and reformatted": [squash, rename, reformat],
    "a clone without the logs": [plain_clone],
}


def prepare(repo):
    repo.write("shop.py", BY_HAND)
    repo.commit(at=time.time() - 3600)
    session = Session(repo)
    for prompt, last_line, code in ((SHIP, BY_HAND.splitlines()[-1], SHIPPING), (LEVY, SHIPPING.splitlines()[-1], TAX)):
        session.ask(prompt).edit("shop.py", f"{last_line}\n", f"{last_line}\n\n\n{code}")
        repo.init()
        repo.commit()


def truth_of(text):
    """The prompt of each non-blank line, by the function that it is in."""
    prompt, truth = None, {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("def "):
            prompt = {"shipping": SHIP, "tax": LEVY}.get(re.match(r"def (\w+)", line)[1])
        if line.strip():
            truth[number] = prompt
    return truth


def verdict(truth, is_right, is_claimed):
    known = sum(is_right(number) for number in truth if truth[number])
    wrong = sum(is_claimed(number) and not (truth[number] and is_right(number)) for number in truth)
    return f"{known} of {sum(map(bool, truth.values()))}, {wrong} wrong"


def compare(repo, ai_blame):
    (path,) = (file.name for file in repo.root.glob("*.py"))
    truth, ours = truth_of(repo.read(path)), repo.why(path)
    logs = [f"--trace-dir={folder}" for folder in repo.home.glob(".claude/projects/*")]
    shown = repo.run(ai_blame, "blame", "--no-cache", "--no-header", *logs, "--columns=LM", path, status=None).stdout
    theirs = {int(number) for number in re.findall(rf"(?m)^\s*(\d+)\W+{MODEL}", shown)}
    return verdict(truth, lambda n: ours[n] == truth[n], lambda n: bool(ours[n])), verdict(
        truth, theirs.__contains__, theirs.__contains__
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ai-blame", required=True, help="the ai-blame program")
    args = parser.parse_args()
    print(f"{'':36}{'ctx':20}ai-blame")
    for name, steps in SCENARIOS.items():
        with tempfile.TemporaryDirectory() as scratch:
            repo = Repo(Path(scratch).resolve() / "shop", Path(scratch).resolve() / "home")
            prepare(repo)
            for step in steps:
                step(repo)
            repo.commit()
            print("{:36}{:20}{}".format(name, *compare(repo, args.ai_blame)))


if __name__ == "__main__":
    main()
