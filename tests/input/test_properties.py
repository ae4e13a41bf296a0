"""What must hold of any edit, any history and any text."""

import json
import re
import shlex

from hypothesis import given
from hypothesis import strategies as st

from ctx_ls.agents.common.shell.steps import steps_of
from ctx_ls.agents.registry import parse_event
from ctx_ls.base.text import decode, differences
from ctx_ls.base.yaml_documents import parse_yaml
from ctx_ls.findings.checkers.formatting import unformatted
from ctx_ls.history.attribution.edits import Edit
from ctx_ls.history.attribution.fingerprint import fingerprint
from ctx_ls.history.attribution.owners import Attribution
from ctx_ls.history.attribution.tokens import Stream, line_hash, tokenize
from ctx_ls.hooks import edit_preview
from ctx_ls.privacy.policy import Policy
from ctx_ls.settings.team import PrivacySettings
from ctx_ls.store.rewrite import without_intents
from tests.code import NO_PRINT
from tests.history.test_privacy import SECRETS

LINES = st.lists(st.sampled_from(["a = 1", "aa = 1", "    a = 1", "", "}", "é('😀')", "b = 2"]), max_size=12)


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


@given(st.lists(st.text(st.characters(max_codepoint=127) | st.sampled_from("é中\ufeff\xa0\ud800")), max_size=6))
def test_a_whole_text_gets_the_hashes_that_were_stored_for_its_lines(lines):
    lines = [line.replace("\n", "") for line in [*lines, "a".join(map(chr, range(128)))]]
    stream = Stream(lines)
    assert stream.line_hashes == list(map(line_hash, lines))
    assert stream.sizes == [len(tokenize(line)) for line in lines]


@given(LINES, LINES)
def test_a_formatters_fixes_give_its_output(old, new):
    lines = list(old)
    for _, fix in reversed(unformatted("f", text_of(old), text_of(new))):
        ((start, _), (end, _), text), *_ = fix.replacements
        lines[start:end] = text.split("\n")[:-1]
    assert lines == new


@given(LINES, LINES)
def test_a_patch_is_foreseen_as_it_was_meant(old, new):
    old, new = ["top", *old], ["top", *new]
    diff, at = [], 0
    for was, now in differences(old, new):
        diff += [
            *(f" {line}" for line in old[at : was.start]),
            *(f"-{old[n]}" for n in was),
            *(f"+{new[n]}" for n in now),
        ]
        at = was.stop
    patch = "\n".join(["*** Begin Patch", "*** Update File: a", "@@", *diff, "*** End Patch"])
    (edit,) = parse_event(
        "codex", json.dumps({"tool_name": "apply_patch", "tool_input": {"input": patch}}).encode(), {}
    ).edits
    assert edit_preview.after(edit, text_of(old)) == text_of(new)


@given(st.lists(st.text("a \n'\"$`;&|<>()#\\*é", max_size=8), max_size=5))
def test_quoted_words_stay_words(words):
    (step,) = steps_of(shlex.join(["show", *words]))
    assert (step.words[1:], step.outputs) == (words, [])


# By an agent or a person, at some place: so many lines removed, and so many written.
STEPS = st.lists(st.tuples(st.booleans(), st.integers(0, 40), st.integers(0, 2), st.integers(1, 4)), max_size=10)


@given(STEPS, st.sampled_from([str, lambda line: "\t" + line.replace(", ", ",").replace("'", '"')]))
def test_no_line_gets_a_prompt_that_did_not_write_it(steps, formatted):
    lines, authors, edits = [], [], []
    for turn, (by_agent, place, removed, written) in enumerate(steps):
        before, at = text_of(lines), place % (len(lines) + 1)
        lines[at : at + removed] = [
            f"total_{turn}_{n} = price_{turn}_{n}(order, 'net') + fee_{n}" for n in range(written)
        ]
        authors[at : at + removed] = [str(turn) if by_agent else None] * written
        if by_agent:
            hunks = fingerprint(before, text_of(lines), lambda text: [])
            edits.append(Edit(str(turn), str(turn), turn, "edit", False, hunks, False))
    owners = Attribution(Stream([*map(formatted, lines)]), [None] * len(lines)).owners(edits)
    found = [owner and owner.edit.intent for owner in owners]
    assert [pair for pair in zip(found, authors, strict=True) if pair[0] not in (None, pair[1])] == []
    if steps and steps[-1][0]:
        assert found.count(str(len(steps) - 1)) == steps[-1][3]


PROSE = st.text("ab é😀密\r\n.,İ\ud800", max_size=60)


@given(PROSE, st.sampled_from(SECRETS), PROSE, st.integers(1, 200))
def test_a_secret_is_hidden_wherever_it_stands_and_wherever_the_text_is_cut(before, case, after, limit):
    (sentence, secret), policy = case, Policy(PrivacySettings())
    text = f"{before}\n{sentence.format(secret)}\n\n{after}"
    for stored in (policy.storable(text), policy.storable(text, limit), policy.storable(policy.storable(text))):
        assert not any(secret[at : at + 8] in stored for at in range(len(secret) - 7))


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["intent", "edit", "tombstone"]), st.sampled_from("abcd"))
    )
)
def test_erasing_removes_all_of_an_intent_and_nothing_else(rows):
    records = [
        {"type": kind, "id": id, "prompt": f"of {id}", "request_from": quoted, "request": f"of {quoted}"}
        if kind == "intent"
        else {"type": kind, "id": "x", "intent": id}
        for id, kind, quoted in rows
    ]
    kept = list(without_intents({"a"}, [json.dumps(record).encode() for record in records]))
    assert b"of a" not in b"".join(kept)
    assert len(kept) == sum(id != "a" or kind == "tombstone" for id, kind, _ in rows)
    assert list(without_intents({"a"}, kept)) == kept


@given(
    st.sampled_from(["  ", "\t", "\xa0\xa0"]), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8-sig", "utf-16"])
)
def test_yaml_reads_alike_however_it_is_indented_and_saved(indent, line_end, encoding):
    saved = re.sub(r"(?m)^ +", lambda spaces: indent * (len(spaces[0]) // 2), NO_PRINT).replace("\n", line_end)
    assert parse_yaml(decode(saved.encode(encoding)), "a") == parse_yaml(NO_PRINT, "a")
