"""Fits revival's weights to the labelled prompts that are not held out, and prints them.

    python -m tests.bench.revival_fit FOLDERS

FOLDERS is as for `tests.bench.revival`.
"""

import sys
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ctx_ls.briefing.revival.candidates import Candidate, RevivalQuery
from ctx_ls.briefing.revival.gate import is_grounded, signs_of_need
from ctx_ls.briefing.revival.weights import weighted_sum
from tests.bench.revival_cases import TUNED, YOUNG, cases, rewind
from tests.bench.softmax import fit_softmax

SHRINKAGE = 0.3
# Each of their prompts is asked several times.
YOUNG_SHARE = 0.5


class Case(NamedTuple):
    question: RevivalQuery
    found: list[Candidate]
    right: list[str]
    share: float


def gathered(folders):
    for name, project, conversations in cases(folders, TUNED):
        for prompt in chain.from_iterable(conversations):
            if prompt.right is not None:
                yield asked(project, prompt, YOUNG_SHARE if name == YOUNG else 1)


def asked(project, prompt, share):
    rewind(project.index, prompt.moment.time)
    question = project.revival.query_for(prompt.text, prompt.session, prompt.moment)
    return Case(question, project.revival.candidates(question), prompt.right, share)


def fit(choices):
    """A choice has its options' signals, which are right, and its share."""
    names = list(choices[0][0][0])
    data = [
        (np.array([[each[name] for name in names] for each in options]), np.array(right, float), share)
        for options, right, share in choices
    ]
    weights = fit_softmax(data, SHRINKAGE, 60, any_will_do=True)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True) if weight}


def fit_ranking(labelled):
    return fit(
        [
            ([each.signals for each in case.found], right, case.share)
            for case in labelled
            if any(right := [each.match.session in case.right for each in case.found])
        ]
    )


def reranked(found, ranking):
    scored = [each._replace(score=weighted_sum(each.signals, ranking)) for each in found]
    return sorted(scored, key=lambda each: -each.score)


def fit_gate(labelled, ranking, *, is_later):
    """To speak is right if a right conversation is in the top three."""
    choices = []
    for case in labelled:
        ranked = reranked(case.found, ranking)
        if ranked and is_grounded(case.question, ranked) and bool(case.question.earlier) == is_later:
            signs = signs_of_need(case.question, ranked)
            is_right = any(each.match.session in case.right for each in ranked[:3])
            choices.append(([signs, dict.fromkeys(signs, 0)], [is_right, not is_right], case.share))
    return fit(choices)


def main(folders):
    labelled = list(gathered(folders))
    ranking = fit_ranking(labelled)
    print("RANKING =", ranking)
    print("OPENING =", fit_gate(labelled, ranking, is_later=False))
    print("LATER =", fit_gate(labelled, ranking, is_later=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
