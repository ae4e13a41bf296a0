"""Estimates from a prompt's wording how likely it is to need history."""

import re
from typing import NamedTuple

from ctx_ls.settings.personal import RevivalSettings
from ctx_ls.syntax.languages import SUFFIXES

_EXTENSIONS = {".md", ".json", ".yaml", ".yml", ".toml", ".sql"}.union(*SUFFIXES.values())
_FILE = re.compile(r"(?<![\w/.-])[\w./-]*\w(\.[A-Za-z]{1,5})\b")
_PATTERNS = {
    "asks about the past": r"\b(?:how|why|what|when|where) (?:did|have|had) (?:i|we|you)\b|"
    r"\b(?:last (?:time|week|session)|earlier|yesterday|previously|recently|again|anymore)\b",
    "asks for the like": r"\b(?:similar to|same (?:as|way|approach|thing)|(?:just )?like (?:the|we|in|before|last))\b",
    "continues work": r"\b(?:continue|resume|pick up|follow[- ]?up|left off|this (?:branch|pr)|"
    r"(?:we|you|i)(?:'ve| have| just| already)* "
    r"(?:added|made|did|built|wrote|changed|implemented|introduced|tried))\b",
}
# These cannot be understood without what came before, so each is a trigger by itself.
_FOLLOW_UPS = {
    "says that a fault remains": r"\bstill (?:\w+ ){0,2}?(?:wrong|broken|incorrect|fail\w*|crash\w*|happen\w*|"
    r"not (?:work\w*|right|fixed)|(?:does|do|is|wo)(?:n'?t| not) (?:work\w*|right|pass\w*))\b|"
    r"\b(?:that|this|it) did(?:n'?t| not) (?:fix|help|work)\b",
    "asks for the same": r"\b(?:do|apply|make|repeat) the same\b|\b(?:same|same goes|likewise) for\b|"
    r"\bdo (?:that|this) (?:for|to|in)\b.{1,80}\b(?:too|as well)\b",
}
# These phrases assume earlier work. The default keywords are too ambiguous for that.
_PRESUPPOSES = re.compile(
    r"\b(?:how|why|what|when|where|which \w+) (?:did|had|have) (?:i|we|you)\b|\b(?:did(?:n't)? we|what was)\b|"
    r"\b(?:last (?:time|week|month|session)|earlier|yesterday|previously|the other day|(?:days|weeks|months) ago)\b|"
    r"\b(?:we|you)(?:'ve| have(?! un)| just| already)* "
    r"(?:did|made|built|wrote|rewrote|chose|agreed|went|took|kept|broke|found|gave|set up|\w+[^e\W]ed)\b|"
    r"\b(?:how|why|when) (?:was|were) (?:[\w-]+ ){1,4}(?:fixed|solved|done|added|removed|changed|chosen|decided)\b|"
    r"\bdid(?:n't)? (?:\S+ ){1,3}use to\b|\b(?:it|there) used to\b|\bany more(?=[.?!,]|$)|"
    r"\bi forg[eo]t (?:wh\w+|how)\b|"
    r"\b(?:like|as|(?:happened|seen this|worked)) before\b|\b(?:similar to|same (?:way|approach|pattern))\b|"
    r"(?:^|\bjust )like the\b|(?:\b(?:is|are)|'s|'re) still\b|\bstill (?:get|see)(?:s|t?ing)?\b|"
    r"\b(?:remember(?! to)|remind me|anymore|no longer|regress\w+|(?:is|are|came|'s) back)\b|"
    r"\b(?:brok|break|fail|crash|wrong|slow|flak|hang|happen|tim\w+ out)\w* (?:\w+ ){0,3}again\b|"
    r"\b(?:is|are|keeps?|has|went|got) (?:[\w-]+ ){1,5}again\b|^(?:the|my|our) [^.,?!]{1,80} again(?=[.,!]|$)"
)
_CURRENT_WORK = re.compile(
    r"^\W*/\S*review\b|\breview(?:ing)? (?:th(?:e|is|ese)|my|our|pr|changes|#?\d+)\b|/(?:pull|merge_requests)/\d|"
    r"\b(?:pr|mr|review|reviewer'?s?|open|unresolved) (?:comments?|feedback)\b|\b(?:this|the|some) feedback\b|"
    r"\b(?:th(?:is|e)|my|our|local|current) (?:pr|mr|pull request)\b|\b(?:this|local|current|in the) branch\b|"
    r"\bwhere (?:were|are) we\b|\b(?:left|leave) off\b|"
    r"\b(?:bugbot|coderabbit|copilot)(?:'s)? (?:comments?|feedback|review)\b|\b(?:comments?|feedback) from\b|"
    r"\b(?:the|these|my|our) (?:last |latest )?changes\b(?! (?:in|to|of|from|between) (?!th\w+ |my |our ))|"
    # On a feature branch, it is that branch's work that broke them.
    r"\bfix (?:[\w-]+ ){0,3}(?:tests?|ci|build)\b|\b(?:tests?|ci|build) (?:\w+ ){0,2}(?:fail\w*|red|broken?)\b"
)
_HOW_TO = re.compile(r"\W*how (?:to|(?:do|can|would) (?:i|you|one))\b")
_CHORE = re.compile(r"\b(?:push|commit|check ?out|delete|rename|rebase|merge|close)\b")
_UPKEEP = re.compile(
    r"\b(?:lint|fmt|rebase|(?:commit|push)(?= (?:it|th\w+|and|please|message)\b|\W*$)|run(?:ning)? (?:\w+ )?tests?)\b"
)
_NEW_WORK = re.compile(
    r"\b(?:add|create|write|generate|build|implement) (?:me )?(?:an?|some|new)\b|"
    r"\b(?:brainstorm|research|think about|new (?:feature|command))"
)
_ENDING = "(?:s|es|ed|ing|ure|ures|ly)?"
_CHORE_WORDS, _UPKEEP_WORDS = 10, 12
_LONG_WORDS = 20
_OPENING_CHARS = 300
MAX_READ = 4000


class PromptAnalysis(NamedTuple):
    confidence: float
    reasons: list[str]
    files: list[str]
    presupposes: bool
    """The prompt assumes earlier work."""
    is_follow_up: bool
    """The prompt is short, and follows up something that it does not name."""
    means_branch: bool
    """The prompt is about the current branch, its pull request, or a review of them."""
    is_upkeep: bool
    """The prompt is short, and about routine work such as linting, running tests or committing."""
    asks_for_new: bool


def files_in(prompt: str, settings: RevivalSettings) -> list[str]:
    known = _EXTENSIONS.union(f".{each.lstrip('.').lower()}" for each in settings.file_extensions)
    names = (each[0] for each in _FILE.finditer(prompt[:MAX_READ]) if each[1].lower() in known)
    return list(dict.fromkeys(name.removeprefix("./") for name in names))


def analyse(prompt: str, settings: RevivalSettings) -> PromptAnalysis:
    text, files = prompt[:MAX_READ].lower().replace("\u2019", "'"), files_in(prompt, settings)
    opening, length = text[:_OPENING_CHARS], len(text.split())

    def among(words: list[str]) -> list[str]:
        return [word for word in words if re.search(rf"\b{re.escape(word.lower())}{_ENDING}\b", text)]

    errors, successes = among(settings.error_indicators), among(settings.success_indicators)
    keywords = among(settings.keywords)
    points = {f"keyword: {word}": 15 for word in keywords}
    points |= {name: 20 for name, pattern in _PATTERNS.items() if re.search(pattern, text)}
    follow_ups = [name for name, pattern in _FOLLOW_UPS.items() if re.search(pattern, opening)]
    points |= dict.fromkeys(follow_ups, 30)
    points |= {f"error-related: {', '.join(errors)}": 30} if errors else {}
    points |= {f"success-related: {', '.join(successes)}": 20} if successes else {}
    points |= {"names files": min(20, 10 * len(files))} if files else {}
    points |= {"long prompt": 10} if length > _LONG_WORDS else {}
    is_follow_up = bool(follow_ups) and length <= _LONG_WORDS
    is_chore = length <= _CHORE_WORDS and _CHORE.search(text)
    means_branch = bool(_CURRENT_WORK.search(opening) and not is_chore and not _HOW_TO.match(text))
    own_keywords = set(keywords).difference(RevivalSettings.model_fields["keywords"].default)
    presupposes = bool(follow_ups or own_keywords or _PRESUPPOSES.search(opening))
    is_upkeep = length <= _UPKEEP_WORDS and bool(_UPKEEP.search(text))
    confidence = min(100, sum(points.values())) / 100
    asks_for_new = bool(_NEW_WORK.search(opening))
    reasons = list(points)
    return PromptAnalysis(confidence, reasons, files, presupposes, is_follow_up, means_branch, is_upkeep, asks_for_new)
