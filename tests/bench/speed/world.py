"""A made-up repository of a given size: words and edits drawn at random, stored as the product stores them."""

import random
import time
from itertools import accumulate

from ctx_ls.agents.common.log_events import Change, Prompt
from ctx_ls.base.text import digest
from ctx_ls.history.capture.recorder import Recorder
from ctx_ls.inference.rules import categorise
from ctx_ls.privacy.policy import Policy
from ctx_ls.settings.team import PrivacySettings
from tests.claude import Session
from tests.sandbox import Repo

RARE = "Keep the zymurgy quotas in step with the fjord ledger"
SHORT, LONG = "app/short.py", "app/long.py"
TURNS_A_FILE, OWN_SHARE = 20, 0.1

_letters = random.Random(1)
WORDS = list(
    dict.fromkeys(
        "".join(_letters.choice("bcdfglmnprstv") + _letters.choice("aeiou") for _ in range(_letters.randint(2, 4)))
        for _ in range(30_000)
    )
)
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(rng, number):
    return rng.choices(WORDS, cum_weights=_ZIPF, k=number)


def function(rng, number):
    """Ten lines, clean under ruff."""
    a, b, c, d, e = (f"{word}{at}" for at, word in enumerate(words(rng, 5)))
    return (
        f'def {a}_{number}({b}, {c}):\n    """{" ".join(words(rng, 6))}."""\n    {d} = {b} + {rng.randrange(999)}\n'
        f"    for {e} in {c}:\n        if {e} > {d}:\n            {d} += {e} * {number}\n"
        f"    {c}.append({d})\n    return {d}\n\n\n"
    )


class World:
    """Twenty intents a shared file, a tenth of them also in the journal; and a source file for every five."""

    def __init__(self, folder, intents):
        self.intents, self.files = intents, intents // 5
        self.name = f"{intents:,} intents, {self.files:,} files"
        self.repo = Repo(folder / "repo", folder / "home")
        if not (self.repo.root / ".git/built").exists():
            self._build(random.Random(intents))
            self.repo.write(".git/built", "")
        self.repo.git("checkout", "-q", "--", ".")

    def _build(self, rng):
        repo, start = self.repo, time.time() - 400 * 86_400
        repo.write("ruff.toml", 'lint.select = ["F"]\n')
        repo.write(SHORT, "".join(function(rng, number) for number in range(50)))
        session = Session(repo, clock=time.time() - 3600).ask("Start").write(LONG, "# The end.\n")
        for number in range(200):
            session.ask(" ".join(words(rng, 20))).edit(LONG, "# The end.\n", f"{function(rng, number)}# The end.\n")
        repo.commit()
        repo.init()
        policy = Policy(PrivacySettings())
        recorder, texts, lines = Recorder(lambda moment: policy, "dev", categorise), {}, []
        paths = [f"src/{WORDS[number % 40]}/{WORDS[number // 20]}/{WORDS[number]}.py" for number in range(self.files)]
        for number in range(self.intents):
            id, at, path = (
                digest("world", number),
                start + number * 399 * 86_400 / self.intents,
                paths[number % self.files],
            )
            talk, code = digest(number // TURNS_A_FILE), function(rng, number)
            prompt = Prompt(id, at, talk, RARE if number == 7 else " ".join(words(rng, 30)), None, "main")
            texts[path] = texts.get(path, "") + code
            records = [
                recorder.intent(id, "claude-code", prompt),
                recorder.edit(id, "claude-code", Change(id, at, path, None, [("", code)]), path),
                recorder.reason(id, " ".join(words(rng, 12)), at + 1),
            ]
            lines += [record.line() + "\n" for record in records if record]
            if number % TURNS_A_FILE == TURNS_A_FILE - 1:
                repo.write(f".context/intents/2026-01-01_dev_{talk[:8]}_{talk[8:]}.jsonl", "".join(lines))
                if rng.random() < OWN_SHARE:
                    with (repo.root / ".git/ctx/journal.jsonl").open("a") as journal:
                        journal.writelines(lines)
                lines = []
        for path, text in texts.items():
            repo.write(path, text)
        repo.git("config", "gc.auto", "0")
        repo.commit()
        repo.git("gc", "-q")
        started = time.perf_counter()
        repo.ctx("log")
        print(f"Indexed {self.name} in {time.perf_counter() - started:.1f} s")
