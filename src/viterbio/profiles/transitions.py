"""The layout of a node's transitions. Kernels use it, so it imports nothing of ours."""

from typing import Any

# The columns of `Profile.transitions`.
MM, MI, MD, IM, II, DM, DD = range(7)
# The columns that leave a match, an insert and a delete state.
FROM_STATE = (slice(MM, MD + 1), slice(IM, II + 1), slice(DM, DD + 1))


def fill_occupancy(transitions: Any, shares: Any) -> None:
    """Set `shares` as `Profile.occupancy` describes. Python runs this on lists, and kernels compile it."""
    used = 1.0
    for node in range(len(shares)):
        moves = transitions[node]
        # Rows that sum to a little over 1 must not compound.
        shares[node] = used = min(used * (moves[MM] + moves[MI]) + (1 - used) * moves[DM], 1.0)
