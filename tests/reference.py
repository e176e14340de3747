"""The textbook recursions in log space, one position at a time: what the fast engine is checked against."""

from functools import cache

import numpy as np

from tests.enumeration import emission


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, np.longdouble))


def emission_scores(model, codes):
    """(length, states) log emissions."""

    @cache
    def row(recent):
        return [emission(model, state, recent, len(recent) - 1) for state in range(len(model.states))]

    codes = tuple(int(code) for code in codes)
    rows = [row(codes[max(0, i - model.order) : i + 1]) for i in range(len(codes))]
    return log(np.reshape(rows, (len(codes), len(model.states))))


def _stop(model):
    return log(model.end if model.has_end else ~model.silent)


def forward(model, scores, combine=np.logaddexp, moves=None):
    """(length + 1, states): row t is over paths that have emitted t symbols."""
    start, moves, _ = moves or (log(model.start), log(model.transitions), None)
    table = np.full((len(scores) + 1, len(model.states)), -np.inf, np.longdouble)
    for t, row in enumerate(table):
        if t:
            arriving = combine.reduce(table[t - 1, :, None] + moves, axis=0)
            row[:] = np.where(
                model.silent, -np.inf, (combine(arriving, start) if t == 1 else arriving) + scores[t - 1]
            )
        for state in model.silent_order:
            row[state] = combine(combine.reduce(row + moves[:, state]), -np.inf if t else start[state])
    return table


def backward(model, scores):
    """(length + 1, states): row t is over the ways to emit what follows t symbols."""
    moves = log(model.transitions)
    table = np.full((len(scores) + 1, len(model.states)), -np.inf, np.longdouble)
    for t in range(len(scores), -1, -1):
        if t == len(scores):
            table[t] = _stop(model)
        else:
            table[t] = np.logaddexp.reduce(
                moves + np.where(model.silent, -np.inf, scores[t] + table[t + 1]), axis=1
            )
        for state in model.silent_order[::-1]:
            table[t] = np.logaddexp(table[t], moves[:, state] + table[t, state])
    return table


def log_likelihood(model, scores):
    if not len(scores) and not model.has_end:
        return 0.0
    return float(np.logaddexp.reduce(forward(model, scores)[-1] + _stop(model)))


def posteriors(model, scores):
    joint = np.where(model.silent, -np.inf, forward(model, scores)[1:] + backward(model, scores)[1:])
    return np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)).astype(float)


def label_posteriors(model, scores):
    return posteriors(model, scores) @ (model.label_codes[:, None] == np.arange(len(model.label_names)))


def viterbi(model, scores, legal_only=False):
    """Return (log probability, full path). Scores within 1e-9 tie, and the lowest state wins."""
    if not len(scores) and not model.has_end:
        return 0.0, []
    parts = log(model.start), log(model.transitions), _stop(model)
    start, moves, stop = parts = (
        tuple(np.where(part > -np.inf, 0, part) for part in parts) if legal_only else parts
    )
    table = forward(model, scores, np.maximum, parts)
    t, path, options = len(scores), [], table[-1] + stop
    best = float(options.max())
    while best > -np.inf:
        state = int(np.argmax(options >= options.max() - 1e-9))
        path.append(state)
        t -= not model.silent[state]
        options = table[t] + moves[:, state]
        if t == 0 and start[state] > options.max() + 1e-9:
            break
    return best, path[::-1]
