"""Reduces prose and code to words that can be compared, and knows which words are only about the process."""

from functools import lru_cache

from ctx_ls.base import lazy

# Names are split into their words. Scripts without spaces are taken two characters at a time.
_WORD = lazy.regex(r"[A-Z]{2,}(?![a-z])|[^\W\d_\u3040-\u9fff][^\W\d_A-Z\u3040-\u9fff]*|[\u3040-\u9fff]{1,2}")
_ENDING = lazy.regex(r"(?<=...)(?:ations?|ions?|ings?|ers?|ied|ies|ed|es|ly|(?<!s)s|e|y)$")
# These words occur in any sentence, or in any code.
_COMMON = """a an the and or but so then now also too just only all both each every any some more most other others
    rest we you me us my our your it its this that these those them they their there here one ones two let lets can
    could would should will shall may might must do does did don doesn didn isn aren won doing done be been being is are
    was were have has had to of for with in on at as by from up out off about into over not no yes if else when while
    what which who why how where than because since like same such very still already again before after first next last
    ll ve re need needs want think know see look looks get gets got make makes made use uses used using way thing things
    stuff something anything everything please pls thanks ok okay sure good great fine right well actually really maybe
    add adds added adding update updates updated updating change changes changed changing fix fixes fixed fixing create
    created write new code file files line lines go going try take keep set put
    def func function class const var return returns import export self nil null none true false err string str int
    bool void public private static final async await type interface package src lib py js ts tsx md fmt feat chore"""
# These words are about how the work is going, not about what the code does.
_PROCESS = """commit push pr pull merge rebase branch ci lint linter gofmt prettier format pass green build compile
    run rerun verify check review reviewer feedback comment address resolve conflict nit issue finding suggestion
    recommendation task todo plan step phase implement implementation apply continue resume proceed start begin finish
    complete pause wait summary status progress ready wip tmp temp misc minor small various initial init cleanup clean
    tweak work typo test fail failure error problem read understand approach option agent subagent remaining left
    perfect excellent successfully agree ahead help copilot bugbot bugfix bug stuff much"""


@lru_cache(1 << 14)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


_COMMON_WORDS = frozenset(_COMMON.split())


def words_of(text: str) -> frozenset[str]:
    """Returns the stems of the words that tell one text from another."""
    words = {*map(str.lower, _WORD.findall(text))} - _COMMON_WORDS
    return frozenset(_stem(word) for word in words if len(word) > 1 or not word.isascii())


@lru_cache(1)
def process_words() -> frozenset[str]:
    return words_of(_PROCESS)
