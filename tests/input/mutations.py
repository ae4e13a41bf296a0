"""Seeded damage to well-formed input."""

import json
import os
import random
from contextlib import suppress

ROUNDS = int(os.environ.get("CTX_FUZZ_ROUNDS", "1"))
"""How many times the usual number of cases to try."""
VALUES = [
    None,
    True,
    -1,
    0,
    1e308,
    10**30,
    "",
    "\0",
    "\ud800",
    "../..",
    "/",
    "a" * 5000,
    "{",
    [],
    [None],
    [[]],
    {},
    {"": {}},
]
PIECES = [
    *"\0\r\n\t \"'`\\$(){}[]<>|&;#*?:-@=,/",
    "\ufeff",
    "\u2028",
    "é",
    "😀",
    "@@",
    "***",
    "```",
    "---",
    "<<",
    "9" * 5000,
]


def mutants(seed, number, mutate):
    chance = random.Random(number)
    return (mutate(chance, seed) for _ in range(number * ROUNDS))


def of_text(chance, text):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(text))
        end = start + chance.choice([0, 0, 1, 5, 40])
        elsewhere = chance.randint(0, len(text))
        new = chance.choice(["", chance.choice(PIECES), chance.choice(PIECES), text[elsewhere : elsewhere + 40]])
        text = text[:start] + new + text[end:]
    return text


def of_value(chance, value):
    """With one of its parts, at any depth, dropped, damaged or of another type."""
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        value = value.copy()
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del value[key]
        else:
            value[key] = of_value(chance, value[key])
        return value
    return of_text(chance, value) if isinstance(value, str) and chance.random() < 0.5 else chance.choice(VALUES)


def of_file(chance, text):
    """One JSON document, one on each line, or any text."""
    if chance.random() < 0.8:
        with suppress(ValueError):
            return json.dumps(of_value(chance, json.loads(text)))
        with suppress(ValueError):
            records = [json.loads(line) for line in text.splitlines()]
            for _ in range(3):
                at = chance.randrange(len(records))
                records[at] = of_value(chance, records[at])
            return "".join(f"{json.dumps(record, separators=(',', ':'))}\n" for record in records)
    return of_text(chance, text)
