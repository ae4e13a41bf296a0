"""Measures the signals by which files are ranked for a task. Each lies between 0 and about 1."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest

from ctx_ls.base.text import split_lines
from ctx_ls.briefing.pack.chunks import Chunk, chunk_scores, chunks_of
from ctx_ls.briefing.pack.query import Hits, TaskQuery, bm25, phrases_in, rarities
from ctx_ls.knowledge.scan.kinds import suffix_of
from ctx_ls.knowledge.scan.recent_commits import RecentCommit, topic_of
from ctx_ls.knowledge.scan.scan import Scan, Scanned
from ctx_ls.knowledge.scan.terms import matched, terms_in

Signal = Mapping[str, float]

_SOURCES_READ, _OTHERS_READ = 30, 8
_MAX_CHARS_READ = 300_000
_SIMILAR_COMMITS, _SIMILAR_TESTS = 30, 5
_CHURN_HALF_LIFE = 150
_CAP = 1.5
_STANDS_FOR_FOLDER = ("__init__", "index", "mod", "lib", "main")
_TEST_AFFIX = re.compile(r"^(?:unit)?test_|[._-]?(?:[Tt]ests?|spec)$")


@dataclass
class RankingEvidence:
    signals: dict[str, Signal]
    candidates: list[str]
    chunks: dict[str, list[tuple[float, Chunk]]]


def gather_evidence(
    query: TaskQuery,
    files: Sequence[Scanned],
    scan: Scan,
    commits: Sequence[RecentCommit],
    favoured: Collection[str] = (),
) -> RankingEvidence:
    """Scores all files from the scan, then reads the best ones and the `favoured` ones for finer signals."""
    kinds = {each.path: each.kind for each in files}
    sources = {path for path, kind in kinds.items() if kind == "source"}
    signals, rarity = _by_words(query, scan, kinds)
    signals["its tests match"] = _by_tests(signals["body"], signals["body, first line"], kinds)
    signals = {name: each if name.startswith("named") else _scaled(each, sources) for name, each in signals.items()}
    signals |= _by_history(query, commits) | _by_mention(query, files)
    rough = dict.fromkeys((path for path, kind in kinds.items() if kind != "generated"), 0.0)
    for signal in signals.values():
        for path, value in signal.items():
            if path in rough:
                rough[path] += value
    ranked = sorted(rough, key=lambda path: -rough[path])
    best_sources = [path for path in ranked if path in sources][:_SOURCES_READ]
    best_others = [path for path in ranked if path not in sources][: _OTHERS_READ + _SOURCES_READ - len(best_sources)]
    extra = [path for path in [*signals["named"], *favoured][:30] if path in kinds]
    candidates = list(dict.fromkeys([*best_sources, *best_others, *extra]))
    from_text, chunks = _by_reading(query, candidates, scan, rarity)
    signals |= {name: _scaled(each, sources) for name, each in from_text.items()}
    leader = candidates[0] if candidates else ""
    changed_together = _votes((commit, 1) for commit in commits if leader in commit.files)
    signals["changes with the best"] = {path: vote for path, vote in changed_together.items() if path != leader}
    signals["has logic"] = {path: any(each.kind == "function" for each in scan.symbols(path)) for path in candidates}
    suffixes = {*map(suffix_of, query.paths)} - {""}
    signals["extension"] = {path: suffix_of(path) in suffixes for path in candidates}
    is_wanted = {"test": query.is_about_tests, "docs": query.is_about_docs}
    signals["not source"] = {path: path not in sources and not is_wanted.get(kinds[path]) for path in candidates}
    return RankingEvidence(signals, candidates, chunks)


def _scaled(signal: Signal, sources: Collection[str]) -> Signal:
    best_source = max((value for path, value in signal.items() if path in sources), default=0)
    best = best_source or max(signal.values(), default=0)
    return {path: min(_CAP, value / best) for path, value in signal.items() if value}


def _stem(path: str) -> str:
    *folders, name = path.split("/")
    stem = name.lstrip(".").partition(".")[0]
    return folders[-1] if stem in _STANDS_FOR_FOLDER and folders else stem


def _by_words(query: TaskQuery, scan: Scan, known: Collection[str]) -> tuple[dict[str, Signal], dict[int, float]]:
    def hits(text: str) -> Hits:
        counts = terms_in(text)
        return sum(counts.values()), {term: 1 for term in counts if term in query.terms}

    paths, fields, names = [], defaultdict[str, list[Hits]](list), query.names | query.title_names
    for bags in (each for each in scan.bags() if each.path in known):
        paths.append(bags.path)
        fields["body"].append(matched(bags.body, query.terms))
        fields["symbols"].append(matched(bags.names, query.terms))
        fields["todos"].append(matched(bags.notes, query.terms))
        fields["defined"].append(matched(bags.defined, names))
        fields["path"].append(hits(bags.path.rpartition(".")[0] or bags.path))
    signals: dict[str, Signal] = {}
    rarity = {name: rarities(fields[name]) for name in ("body", "symbols", "path", "todos")}
    for name in rarity:
        signals[name] = dict(zip(paths, bm25(fields[name], query.whole, rarity[name]), strict=True))
        if name != "todos":
            scores = bm25(fields[name], query.first, rarity[name])
            signals[f"{name}, first line"] = dict(zip(paths, scores, strict=True))
    definers = Counter(name for _, defined in fields["defined"] for name in defined)
    for label, wanted in (("named symbol", query.names), ("named symbol, first line", query.title_names)):
        shares = (sum(1 / definers[name] for name in defined if name in wanted) for _, defined in fields["defined"])
        signals[label] = {path: 1 - 0.5**share for path, share in zip(paths, shares, strict=True) if share}
    return signals, rarity["body"]


def _by_history(query: TaskQuery, commits: Sequence[RecentCommit]) -> dict[str, Signal]:
    """Scores files by their commits: those with a similar message, those on the same topic, and the latest."""
    topic = frozenset(topic_of(query.title))
    documents: list[Hits] = [matched(commit.bag, query.terms | topic) for commit in commits]
    rarity, signals = rarities(documents), dict[str, Signal]()
    for name, wanted in (("commits", query.whole), ("commits, first line", query.first)):
        scores = bm25(documents, wanted, rarity)
        best = nlargest(_SIMILAR_COMMITS, range(len(commits)), key=scores.__getitem__)
        signals[name] = _votes((commits[age], scores[age] ** 3 * (0.5 + _freshness(age))) for age in best)
    on_topic = (age for age, (_, counts) in enumerate(documents) if not topic.isdisjoint(counts))
    signals["topic"] = _votes((commits[age], 0.1 + _freshness(age)) for age in on_topic)
    signals |= {f"{name}, squared": {path: vote**2 for path, vote in votes.items()} for name, votes in signals.items()}
    signals["churn"] = _votes((commit, _freshness(age)) for age, commit in enumerate(commits))
    signals["just changed"] = _votes((commit, 0.7**age) for age, commit in enumerate(commits[:10]))
    return signals


def _freshness(age: int) -> float:
    return float(0.5 ** (age / _CHURN_HALF_LIFE))


def _votes(weighted: Iterable[tuple[RecentCommit, float]]) -> Signal:
    """Returns the square root of each file's share of the total weight."""
    votes, total = defaultdict[str, float](float), 0.0
    for commit, weight in weighted:
        total += weight
        for path in commit.files:
            votes[path] += weight / math.sqrt(len(commit.files))
    return {path: math.sqrt(vote / total) for path, vote in votes.items() if vote}


def _by_mention(query: TaskQuery, files: Sequence[Scanned]) -> dict[str, Signal]:
    """Finds the named files. `src/pay/tax.py`, `/home/me/lib/pay/tax.py` and `pay.tax.rate` all name the same one."""
    by_name: dict[str, list[Scanned]] = defaultdict(list)
    for each in files if query.paths else []:
        by_name[each.path.rpartition("/")[2]].append(each)
        if each.kind == "source":
            by_name[_stem(each.path)].append(each)
    named: dict[str, float] = {}
    last: dict[str, float] = {}
    for mention in query.paths[:300]:
        parts = mention.split("/")
        if parts[-1] not in by_name:
            parts = re.split(r"[/.]", mention)
            while parts and parts[-1] not in by_name:
                parts.pop()
        depths = {each: _shared_tail(parts, each.path) for each in (by_name[parts[-1]] if parts else [])}
        deepest = max(depths.values(), default=0)
        # A bare word that is also a module's name is no mention of it.
        is_path = deepest > 1 or "." in "".join(parts[-1:])
        found = [each for each in depths if is_path and depths[each] == deepest]
        for each in found:
            named[each.path] = max(named.get(each.path, 0), 1 / len(found))
        if len(found) == 1 and found[0].kind == "source" and "." in parts[-1]:
            last = {found[0].path: 1}
    return {"named": named, "named last": last}


def _shared_tail(parts: list[str], path: str) -> int:
    own = path.split("/")
    folders = own[:-2] if own[-2:-1] == parts[-1:] and not own[-1].startswith(parts[-1]) else own[:-1]
    pairs = list(zip(reversed(parts[:-1]), reversed(folders), strict=False))
    return 1 + next((depth for depth, (one, other) in enumerate(pairs) if one != other), len(pairs))


def _by_tests(whole: Signal, first: Signal, kinds: Mapping[str, str]) -> Signal:
    """Scores source files by their tests, which use a user's words and are named after the code."""
    credit: dict[str, float] = defaultdict(float)
    for signal in (whole, first):
        best = nlargest(_SIMILAR_TESTS, (path for path in signal if kinds[path] == "test"), key=signal.__getitem__)
        for rank, path in enumerate(best, 1):
            credit[_TEST_AFFIX.sub("", _stem(path))] += bool(signal[path]) / rank
    return {path: credit[stem] for path, kind in kinds.items() if kind == "source" and (stem := _stem(path)) in credit}


def _by_reading(
    query: TaskQuery, paths: Sequence[str], scan: Scan, rarity: Mapping[int, float]
) -> tuple[dict[str, Signal], dict[str, list[tuple[float, Chunk]]]]:
    texts = {path: scan.text(path) for path in paths}
    chunks = [
        chunk
        for path, text in texts.items()
        for chunk in chunks_of(path, split_lines(text[:_MAX_CHARS_READ]), scan.symbols(path))
    ]
    whole, first = chunk_scores(chunks, query, rarity)
    signals: dict[str, dict[str, float]] = {"chunk": {}, "chunk, first line": {}}
    scored: dict[str, list[tuple[float, Chunk]]] = {path: [] for path in paths}
    tops = (max(whole, default=0) or 1, max(first, default=0) or 1)
    for chunk, *scores in zip(chunks, whole, first, strict=True):
        scored[chunk.path].append((scores[0] / tops[0] + scores[1] / tops[1] / 2, chunk))
        for signal, score in zip(signals.values(), scores, strict=True):
            signal[chunk.path] = max(signal.get(chunk.path, 0), score)
    # A quoted message shares whole phrases with the one file that prints it.
    shared = {path: phrases_in(text[:_MAX_CHARS_READ]) & query.phrases for path, text in texts.items()}
    holders = Counter(phrase for phrases in shared.values() for phrase in phrases)
    signals["phrases"] = {
        path: sum(
            sum(rarity.get(term, 0) for term in terms_in(" ".join(phrase))) / holders[phrase] for phrase in phrases
        )
        / math.log(2000 + len(texts[path])) ** 3
        for path, phrases in shared.items()
    }
    signals["quoted code"] = defaultdict(float)
    for literal in query.literals:
        found = {path: times for path, text in texts.items() if (times := text.count(literal))}
        for path, times in found.items():
            signals["quoted code"][path] += math.sqrt(times / sum(found.values()) / len(found))
    return dict(signals), scored
