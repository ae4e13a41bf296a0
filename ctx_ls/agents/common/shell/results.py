"""Judges from a command's result, or from the person's next prompt, whether a turn succeeded."""

import re
from collections.abc import Iterator

from ctx_ls.agents.common.log_events import OutcomeEvidence
from ctx_ls.agents.common.shell.steps import steps_of
from ctx_ls.base import lazy
from ctx_ls.base.text import one_line

TEST_RUN = (
    r"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|node --test|"
    r"(?:go|cargo|dotnet|mvnw?|gradlew?|make|just|mix|deno|swift|npm|yarn|pnpm|bun|mise)(?: run)? (?:nex)?test\S*"
)
_MAY_TEST = lazy.regex(r"test|[tn]ox|jest|mocha|rspec|phpunit")
_RUNS_TESTS = lazy.regex(
    rf"(?:{TEST_RUN})(?: |$)(?!(?:.* )?(?:--version|--help|-h|--co|--collect-only|--no-run|-?-list\w*)(?: |$))"
)
_FAILED = lazy.regex(r"(?m)\b[1-9]\d* (?:failed|failing)\b|^(?:--- )?FAIL(?:ED)?\b|test result: FAILED")
_PASSED = lazy.regex(r"(?m)\b\d+ (?:passed|passing)\b|^(?:ok\s|OK\b|PASS\b)|test result: ok")
_NONE_RAN = lazy.regex(
    r"(?m)\bno tests ran\b|^ERROR: (?:file or directory not found|usage:)|^No tests? (?:files )?found|"
    r"Missing script: |(?:pytest|tox|nox|jest|vitest|mocha): (?:command )?not found|No module named pytest$"
)
# A program that crashed ends its output with one of these lines.
_CRASHED = lazy.regex(
    r"(?m)^(?:panic:|fatal:|error(?:\[\w+\])?:|[\w.]*(?:Error|Exception)(?::|$)|"
    r"npm (?:ERR!|error)|make.*: \*\*\*|exit status [1-9])"
)
_REFUSED = lazy.regex(r"[\w/.-]+: .*(?:command not found|No such file or directory|Permission denied)|fatal: ")
_LAST_LINES = 12
_STATUS_LINES = ("<", "Exit ", "Process ")
_COMPLAINT = lazy.regex(r"error|fail|exception|panic|not found|denied|^E  ", re.I)
_OPENING = r"\W*(?:(?:no|nope|hmm|ok|sorry|please|actually)\W+)*"
_DISSATISFIED = lazy.regex(
    rf"{_OPENING}(?:(?:that|this|it) (?:still )?(?:didn.?t|doesn.?t|did not|does not) "
    r"(?:work|help|fix)|(?:that|this) (?:broke|made (?:it|things) worse)|(?:it.?s |it |the tests? (?:are |is )?)?"
    r"still (?:fail|broken|not work|crash))",
    re.I,
)
_TAKEN_BACK = lazy.regex(rf"{_OPENING}(?:revert|undo|roll back) (?:that|this|it|your|the last)\b", re.I)


def outcome_of_tests(command: str, succeeded: bool, output: str, time: float) -> Iterator[OutcomeEvidence]:
    """Yields the outcome if the command ran tests. If a pipe hides their exit status, only the output counts."""
    steps = steps_of(command[:20_000]) if _MAY_TEST.search(command, 0, 20_000) else ()
    if runs := [number for number, step in enumerate(steps) if _RUNS_TESTS.match(step.line)]:
        tail, is_hidden = output[-4000:], any(step.operator != "&&" for step in steps[runs[0] + 1 :])
        if succeeded and not is_hidden:
            yield OutcomeEvidence(time, "success", "tests passed")
        elif _NONE_RAN.search(tail):
            return
        elif _FAILED.search(tail) or not (is_hidden or _PASSED.search(tail)):
            yield OutcomeEvidence(time, "failure", "tests failed")
        elif _PASSED.search(tail):
            yield OutcomeEvidence(time, "success", "tests passed")


def rejection(time: float) -> OutcomeEvidence:
    return OutcomeEvidence(time, "failure", "rejected")


def verdict_in(prompt: str, time: float) -> OutcomeEvidence | None:
    """Returns the failure that a prompt reports about the previous turn, if any."""
    if _TAKEN_BACK.match(prompt):
        return OutcomeEvidence(time, "failure", "reverted")
    return OutcomeEvidence(time, "failure", "reported as not working") if _DISSATISFIED.match(prompt) else None


def looks_failed(output: str, only_reads: bool) -> bool:
    """Guesses without an exit status. A command that `only_reads` may print any text, so only its own error counts."""
    lines = output[-4000:].strip().split("\n")[-_LAST_LINES:]
    if _REFUSED.match(lines[-1]):
        return True
    if only_reads or _FAILED.search(ending := "\n".join(lines)):
        return not only_reads
    # An error is followed only by indented details, or by another line of the same kind.
    own = [line for line in lines if line[:1].strip() and not line.startswith("Node.js v")]
    return bool(own and _CRASHED.match(own[-1])) and not _PASSED.search(ending)


def error_summary(output: str) -> str:
    """Returns the last lines that mention an error, or else the very last lines."""
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith(_STATUS_LINES)]
    errors = list(dict.fromkeys(filter(_COMPLAINT.search, lines)))
    return " | ".join(one_line(line, 160) for line in errors[-3:] or lines[-2:])
