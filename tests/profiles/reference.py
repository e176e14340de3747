"""The local profile recursions, cell by cell and straight from the probabilities."""

import numpy as np

import viterbio as vb
from viterbio.profiles.profile import Calibration, Statistics, background
from viterbio.profiles.transitions import DD, DM, II, IM, MD, MI, MM


def random_profile(nodes, seed, alphabet="protein"):
    rng, size = np.random.default_rng(seed), len(vb.Alphabet.of(alphabet))
    moves = np.hstack([rng.dirichlet(weights, nodes + 1) for weights in ([8, 1, 1], [2, 2], [2, 4])])
    moves[0, DM:], moves[-1, DM:], moves[-1, :3] = (1, 0), (1, 0), (0.9, 0.1, 0)
    return vb.Profile(
        name=f"random{seed}",
        alphabet=alphabet,
        match=rng.dirichlet(np.full(size, 0.3), nodes),
        insert=np.tile(background(vb.Alphabet.of(alphabet)), (nodes + 1, 1)),
        transitions=moves,
        calibration=Calibration(*[Statistics(location, 0.7) for location in (-8, -9, -4)]),
    )


def entries(profile):
    return profile.occupancy() / (profile.occupancy() @ np.arange(len(profile), 0, -1))


def domain_paths(profile, codes):
    """Yield (odds, places) for each way in which one domain can emit exactly `codes`."""
    odds, moves, n = profile.match / background(profile.alphabet), profile.transitions[1:], len(profile)

    def extend(state, node, weight, places):
        if node == n or (state == "I" and node == n - 1) or len(places) + (state != "D") > len(codes):
            return
        weight *= odds[node, codes[len(places)]] if state == "M" else 1
        places = places if state == "D" else (*places, 2 * node + 1 + (state == "I"))
        if state != "I" and len(places) == len(codes):
            yield weight, places
        options = {
            "M": [("M", MM), ("I", MI), ("D", MD)],
            "I": [("M", IM), ("I", II)],
            "D": [("M", DM), ("D", DD)],
        }
        for following, kind in options[state]:
            yield from extend(following, node + (following != "I"), weight * moves[node, kind], places)

    for node, entry in enumerate(entries(profile)):
        yield from extend("M", node, entry, ())


def forward(profile, codes, stay, leave, again, join=np.add):
    odds, moves, entry = (
        profile.match / background(profile.alphabet),
        profile.transitions[1:].T,
        entries(profile),
    )
    match, insert, delete = np.zeros((3, len(profile)), np.longdouble)
    before, between, after = 1.0, 0.0, 0.0
    for code in codes:
        onward = join.reduce([match * moves[MM], insert * moves[IM], delete * moves[DM]])
        insert = join(match * moves[MI], insert * moves[II])
        match = odds[:, code] * join(np.append(0, onward[:-1]), join(before, between) * leave * entry)
        for node in range(1, len(profile)):
            delete[node] = join(match[node - 1] * moves[MD, node - 1], delete[node - 1] * moves[DD, node - 1])
        end = join.reduce(join(match, delete))
        before, between, after = (
            before * stay,
            join(between * stay, end * again),
            join(after * stay, end * (1 - again)),
        )
    return float(np.log(after * leave))


def best_segments(units, codes, cost):
    """The best sum of ungapped segments, of which each but the first has this cost."""
    cells, best = np.zeros(len(units), int), 0
    for code in codes:
        cells = (np.append(0, cells[:-1]).clip(best - cost) + units[:, code]).clip(0, 255)
        best = max(best, cells.max())
    return best
