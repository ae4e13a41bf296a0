"""What a command's result, or a person's next words, say of how a turn went."""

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
# How the output of a program that failed ends.
_CRASHED = lazy.regex(
    r"(?m)^(?:panic:|fatal:|error(?:\[\w+\])?:|[\w.]*(?:Error|Exception)(?::|$)|"
    r"npm (?:ERR!|error)|make.*: \*\*\*|exit status [1-9])"
)
_REFUSED = lazy.regex(r"[\w/.-]+: .*(?:command not found|No such file or directory|Permission denied)|fatal: ")
_LAST_LINES = 12
_COMPLAINT = lazy.regex(r"error|fail|exception|panic|not found|denied|^E  ", re.I)
_DISSATISFIED = lazy.regex(
    r"\W*(?:(?:no|nope|hmm|ok|sorry|please|actually)\W+)*"
    r"(?:(?:that|this|it) (?:still )?(?:didn.?t|doesn.?t|did not|does not) "
    r"(?:work|help|fix)|(?:that|this) (?:broke|made (?:it|things) worse)|(?:it.?s |it |the tests? (?:are |is )?)?"
    r"still (?:fail|broken|not work|crash))",
    re.I,
)
_TAKEN_BACK = lazy.regex(
    r"\W*(?:(?:no|nope|hmm|ok|sorry|please|actually)\W+)*(?:revert|undo|roll back) (?:that|this|it|your|the last)\b",
    re.I,
)


def signs_of_tests(command: str, succeeded: bool, output: str, time: float) -> Iterator[OutcomeEvidence]:
    """A pipe hides the tests' exit status, so then only their output counts."""
    steps = steps_of(command[:20_000]) if _MAY_TEST.search(command, 0, 20_000) else ()
    if runs := [number for number, step in enumerate(steps) if _RUNS_TESTS.match(step.line)]:
        tail, is_hidden = output[-4000:], any(step.before != "&&" for step in steps[runs[0] + 1 :])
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
    """On the turn before it."""
    if _TAKEN_BACK.match(prompt):
        return OutcomeEvidence(time, "failure", "reverted")
    return OutcomeEvidence(time, "failure", "reported as not working") if _DISSATISFIED.match(prompt) else None


def looks_failed(output: str, only_reads: bool) -> bool:
    """For want of an exit status. A command that `only_reads` may show any text, so only its own complaint counts."""
    lines = output[-4000:].strip().split("\n")[-_LAST_LINES:]
    if _REFUSED.match(lines[-1]):
        return True
    if only_reads or _FAILED.search(ending := "\n".join(lines)):
        return not only_reads
    # After a fault come only details, which are indented, or a last word of the same kind.
    own = [line for line in lines if line[:1].strip() and not line.startswith("Node.js v")]
    return bool(own and _CRASHED.match(own[-1])) and not _PASSED.search(ending)


def complaint_in(output: str) -> str:
    """The last lines that speak of a fault; or else the very last."""
    lines = [
        line.strip() for line in output.splitlines() if line.strip() and not line.startswith(("<", "Exit ", "Process "))
    ]
    telling = list(dict.fromkeys(filter(_COMPLAINT.search, lines)))
    return " | ".join(one_line(line, 160) for line in telling[-3:] or lines[-2:])
