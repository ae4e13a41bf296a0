"""Softmax regression, by Newton's method."""

import numpy as np


def fit_softmax(data, shrinkage, steps, *, any_will_do=False):
    """Each of `data` has a row of signals for each option, 1 for each that is right, and what it counts for.

    All the right options should lead, unless `any_will_do`.
    """
    weights = np.zeros(data[0][0].shape[1])
    for _ in range(steps):
        slope, curve = shrinkage * weights, shrinkage * np.eye(len(weights))
        for rows, right, share in data:
            chances = np.exp(rows @ weights - (rows @ weights).max())
            chances /= chances.sum()
            centred = rows - chances @ rows
            wanted = chances * right if any_will_do else right
            slope += share * (chances - wanted / wanted.sum()) @ rows
            curve += share * (centred.T * chances) @ centred
        weights -= 0.5 * np.linalg.solve(curve, slope)
    return weights
