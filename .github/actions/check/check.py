"""Runs the gate and the review, and writes the annotations, the job's summary and the gate's status."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import workflow

from ctx_ls.base.errors import CtxError
from ctx_ls.base.markdown import code
from ctx_ls.base.text import decode, split_lines

_VERDICTS = (
    "**`ctx check` passed.**",
    "**`ctx check` found a blocker.**",
    "**`ctx check` could not check everything, so it fails.**",
)
# With these few, a review of the greatest size still fits in a comment.
_MAX_MESSAGES = 8


class Answer(NamedTuple):
    status: int
    output: str
    messages: list[str]


def ctx(*arguments: str) -> Answer:
    command = [str(Path(sys.executable).with_name("ctx")), *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | {"PYTHONUTF8": "1"})
    messages = [line.removeprefix("ctx: ") for line in split_lines(decode(done.stderr)) if line.strip()]
    if done.returncode not in (0, 1, 2):
        return Answer(2, "", [*messages, f"ctx ended with status {done.returncode}; run the job again."])
    return Answer(done.returncode, decode(done.stdout), messages)


@contextmanager
def trust_as_asked() -> Iterator[None]:
    if not workflow.is_on("TRUST"):
        yield
        return
    if os.environ["GITHUB_EVENT_NAME"] == "pull_request_target":
        raise CtxError("On pull_request_target, `trust` would run a stranger's code with your secrets; turn it off.")
    if (granted := ctx("trust")).status:
        raise CtxError(" ".join(granted.messages))
    try:
        yield
    finally:
        ctx("trust", "--revoke")  # A runner's home may outlast the job.


def check_and_review(base: str) -> tuple[Answer, str]:
    since = ["--base", base] if base else []
    gate = ctx("check", *since, "--format", "github")
    annotations, review = split_lines(gate.output), "With no commit to compare with, every file was checked."
    if base:
        annotations += split_lines(ctx("review", *since, "--format", "github").output)
        answer = ctx("review", *since, "--format", "markdown")
        review = "" if answer.status else answer.output
        if answer.status and gate.status != 2:
            workflow.annotate("warning", " ".join(["There is no review:", *answer.messages[-1:]]))
    # Both commands list the new findings.
    for line in dict.fromkeys(annotations):
        print(line)
    return gate, review


def main() -> None:
    try:
        if workflow.FAILURE.exists():
            raise CtxError(workflow.FAILURE.read_text(encoding="utf-8"))
        with trust_as_asked():
            gate, review = check_and_review(os.environ["BASE"])
    except CtxError as error:
        gate, review = Answer(2, "", [str(error)]), ""
    if gate.messages:
        workflow.annotate("error" if gate.status == 2 else "notice", "\n".join(gate.messages))
    causes = "\n".join(f"- {code(each)}" for each in gate.messages[-_MAX_MESSAGES:]) if gate.status == 2 else ""
    report = "\n\n".join(filter(None, (_VERDICTS[gate.status], causes, review.strip())))
    workflow.REPORT.write_text(report, encoding="utf-8")
    workflow.append("GITHUB_STEP_SUMMARY", report)
    workflow.append("GITHUB_OUTPUT", f"status={gate.status}")


if __name__ == "__main__":
    main()
