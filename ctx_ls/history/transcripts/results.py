"""What a command's result, or a person's next words, say of how a turn went."""

import re
from collections.abc import Iterator

from ctx_ls.history.transcripts.events import Sign
from ctx_ls.text import one_line

_TEST_COMMAND = re.compile(
    r"(?:^|[;&|(\n]\s*)(?:\w+=\S*\s+|(?:timeout \S+|uv run|poetry run|npx|bundle exec|\S*python[\d.]* -m)\s+)*(?:\S*/)?"
    r"(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|"
    r"(?:go|cargo|dotnet|mvnw?|gradlew?|make|just|mix|deno|swift|npm|yarn|pnpm|bun|mise)(?: run)? test)\b"
)
_FAILED = re.compile(r"(?m)\b[1-9]\d* (?:failed|failing)\b|^(?:--- )?FAIL(?:ED)?\b|test result: FAILED")
_PASSED = re.compile(r"(?m)\b\d+ (?:passed|passing)\b|^(?:ok\s|OK\b|PASS\b)|test result: ok")
_CRASHED = re.compile(r"(?m)^(?:Traceback \(most|panic:|fatal:|error(?:\[\w+\])?:|\w+Error\b)|: command not found$")
_COMPLAINT = re.compile(r"error|fail|exception|panic|not found|denied|^E  ", re.I)
_DISSATISFIED = re.compile(
    r"\W*(?:(?:no|nope|hmm|ok|sorry|please|actually)\W+)*"
    r"(?:(?:that|this|it) (?:still )?(?:didn.?t|doesn.?t|did not|does not) "
    r"(?:work|help|fix)|(?:that|this) (?:broke|made (?:it|things) worse)|(?:it.?s |it |the tests? (?:are |is )?)?"
    r"still (?:fail|broken|not work|crash))",
    re.I,
)
_TAKEN_BACK = re.compile(
    r"\W*(?:(?:no|nope|hmm|ok|sorry|please|actually)\W+)*(?:revert|undo|roll back) (?:that|this|it|your|the last)\b",
    re.I,
)


def signs_of_tests(command: str, succeeded: bool, output: str, time: float) -> Iterator[Sign]:
    """A pipe hides the tests' exit status, so then only their output counts."""
    if run := _TEST_COMMAND.search(command[:2000]):
        tail, is_hidden = output[-4000:], bool(re.search(r"[|;]", command[run.end() :]))
        if _FAILED.search(tail) or not (succeeded or is_hidden or _PASSED.search(tail)):
            yield Sign(time, "failure", "tests failed")
        elif _PASSED.search(tail) or (succeeded and not is_hidden):
            yield Sign(time, "success", "tests passed")


def rejection(time: float) -> Sign:
    return Sign(time, "failure", "rejected")


def verdict_in(prompt: str, time: float) -> Sign | None:
    """On the turn before it."""
    if _TAKEN_BACK.match(prompt):
        return Sign(time, "failure", "reverted")
    return Sign(time, "failure", "reported as not working") if _DISSATISFIED.match(prompt) else None


def looks_failed(output: str) -> bool:
    return bool(_FAILED.search(output[-4000:]) or _CRASHED.search(output[-4000:]))


def complaint_in(output: str) -> str:
    """The last lines that speak of a fault; or else the very last."""
    lines = [
        line.strip() for line in output.splitlines() if line.strip() and not line.startswith(("<", "Exit ", "Process "))
    ]
    telling = list(dict.fromkeys(filter(_COMPLAINT.search, lines)))
    return " | ".join(one_line(line, 160) for line in telling[-3:] or lines[-2:])
