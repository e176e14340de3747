"""A profile as a general HMM, for the decoders, the sampler and the trainer."""

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError
from viterbio.model.checks import MAX_STATES
from viterbio.model.edges import Edges
from viterbio.model.emissions.symbols import Symbols
from viterbio.model.hmm import HMM
from viterbio.profiles.profile import Profile, background, normalize_rows, normalize_transitions
from viterbio.runtime.type_checks import require_type

_MOVES = ("MM", "MI", "MD", "IM", "II", "DM", "DD")  # The columns of `Profile.transitions`.
_END = ""  # Stands for the end of a path among the targets of a state.
_FLANKS = ("N", "J", "C")
_MOST_NODES = (MAX_STATES - 4) // 3

_Moves = dict[str, dict[str, float]]


def profile_to_hmm(profile: Profile, target_length: int | None = None) -> HMM:
    """Return a general model, with states M1, I1, D1 and so on, and the silent start B.

    By default a path runs through the whole profile once. With `target_length`, the model is the one that a
    search uses on a sequence that long: any number of local matches, each ending in E, with the states N, J
    and C before, between and after them. Those are labelled "flank", and the others "domain".
    """
    require_type(profile, Profile, "the profile")
    if len(profile) > _MOST_NODES:
        raise ModelError(
            f"profile {profile.name!r} has {len(profile):,} nodes, and a general model holds {_MOST_NODES:,}"
        )
    # A file's rows are rounded, and a model's must sum to 1.
    match, insert = normalize_rows(profile.match), normalize_rows(profile.insert)
    if target_length is None:
        start, moves = {"B": 1.0}, _core_moves(profile)
    elif target_length >= 1:
        start, moves = _search_moves(profile, target_length)
        insert[:] = background(profile.alphabet) / background(profile.alphabet).sum()
    else:
        raise ModelError(f"target_length must be at least 1, not {target_length}")

    def emissions(state: str) -> NDArray[np.float64]:
        if state[0] in "BDE":
            return np.zeros(len(profile.alphabet))
        return np.asarray(match[int(state[1:]) - 1] if state[0] == "M" else insert[int(state[1:] or 0)])

    numbers = {state: number for number, state in enumerate(moves)}
    edges = [(numbers[state], numbers[to], p) for state, row in moves.items() for to, p in row.items() if to]
    table = np.array([emissions(state) for state in moves])
    return HMM(
        states=tuple(moves),
        labels=tuple("flank" if state in _FLANKS else "domain" for state in moves),
        start=np.array([start.get(state, 0.0) for state in moves]),
        end=np.array([row.get(_END, 0.0) for row in moves.values()]),
        edges=Edges(*map(np.array, zip(*edges, strict=True))),
        family=Symbols(profile.alphabet, table[:, None], np.zeros(len(moves), np.intp)),
        name=profile.name,
        description=profile.description,
    )


def _core_moves(profile: Profile) -> _Moves:
    moves: _Moves = {}
    for node, row in enumerate(normalize_transitions(profile.transitions).tolist()):
        for (source, kind), probability in zip(_MOVES, row, strict=True):  # type: ignore[str-unpack]
            target = f"I{node}" if kind == "I" else f"{kind}{node + 1}" if node < len(profile) else _END
            targets = moves.setdefault(f"{source}{node}".replace("M0", "B"), {})
            targets[target] = targets.get(target, 0.0) + probability
    del moves["D0"]
    return moves


def _search_moves(profile: Profile, target_length: int) -> tuple[dict[str, float], _Moves]:
    """Return the start probabilities and the moves.

    A search lets a match end at any node for free. Here it ends with the chance 1 / (nodes left), and its
    start is weighted by the nodes left. Those factors cancel along each path, and make every row sum to 1.
    """
    length, core = len(profile), _core_moves(profile)
    entries = normalize_rows(profile.occupancy() * np.arange(length, 0, -1))
    stay, leave = target_length / (target_length + 3), 3 / (target_length + 3)
    moves = {"N": {"N": stay, "B": leave}, "B": {f"M{node}": p for node, p in enumerate(entries.tolist(), 1)}}
    for node in range(1, length + 1):
        ending = 1 / (length - node + 1)
        for state in (f"M{node}", f"D{node}")[: 1 if node == 1 else 2]:
            onward = {to: p * (1 - ending) for to, p in core[state].items() if node < length}
            moves[state] = onward | {"E": ending}
        if node < length:
            moves[f"I{node}"] = core[f"I{node}"]
    moves["E"] = {"J": stay / 2, "B": leave / 2, "C": stay / 2, _END: leave / 2}
    return moves["N"], moves | {"J": {"J": stay, "B": leave}, "C": {"C": stay, _END: leave}}
