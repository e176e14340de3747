"""Every path of a tiny model, listed one by one: what the plain reference is checked against."""

from viterbio.model.hmm import HMM


def emission(model, state, codes, position):
    """P(symbol | state, longest unambiguous context), straight from the definition."""
    alphabet = model.alphabet
    context = ()
    while len(context) < min(model.order, position) and codes[position - len(context) - 1] < len(alphabet):
        context = (alphabet.symbols[codes[position - len(context) - 1]], *context)
    row = model.emission_table[state, alphabet.contexts(model.order).index(context)]
    letter = alphabet.letters[codes[position]]
    return sum(
        row[alphabet.symbols.index(symbol)] for symbol in dict(alphabet.ambiguities).get(letter, [letter])
    )


def all_paths(model: HMM, codes):
    """Return {full path: joint probability} for every path that can emit the codes."""
    found = {} if len(codes) or model.has_end else {(): 1.0}

    def extend(path, emitted, probability):
        if path and emitted == len(codes):
            stop = model.end[path[-1]] if model.has_end else float(not model.silent[path[-1]])
            if stop:
                found[path] = probability * stop
        for state, move in enumerate(model.transitions[path[-1]] if path else model.start):
            if move and model.silent[state]:
                extend((*path, state), emitted, probability * move)
            elif move and emitted < len(codes) and (emits := emission(model, state, codes, emitted)):
                extend((*path, state), emitted + 1, probability * move * emits)

    extend((), 0, 1.0)
    return found


def emitting(model, path):
    return tuple(state for state in path if not model.silent[state])
