"""A sequence's tables and best paths, laid out as a textbook would."""

from viterbio.explain import arithmetic as cells
from viterbio.explain.cells import Kind, Window
from viterbio.explain.document import Explanation, Heading, Notes, Table
from viterbio.explain.layout import name_extent, spell_path, table_blocks
from viterbio.explain.notation import Notation
from viterbio.explain.trellis import bounded_trellis, check_size, trellis
from viterbio.inference.likelihood import log_likelihood
from viterbio.inference.n_best import n_best as find_n_best
from viterbio.model.hmm import HMM
from viterbio.sequences.encoding import SequenceLike

MAX_WRITTEN = 1_000_000  # Cells of a table, or terms of its arithmetic.


def explain_sequence(
    model: HMM,
    sequence: SequenceLike,
    kind: Kind = "viterbi",
    *,
    window: Window | None = None,
    logs: bool = False,
    arithmetic: bool = False,
    digits: int = 6,
) -> Explanation:
    """Return a `trellis` as a table whose positions count from 1, with each cell's `arithmetic` if asked.

    `digits` are significant ones or, with `logs`, decimal places.
    """
    notation, table = Notation(logs, digits), bounded_trellis(model, sequence, kind, window, MAX_WRITTEN)
    if arithmetic and kind != "posterior":
        check_size(len(table.symbols) * len(model.edges.sources), MAX_WRITTEN, "terms of arithmetic")
    blocks = list(table_blocks(table, notation))
    if arithmetic:
        if kind == "posterior":
            forward = trellis(model, sequence, "forward", window=window)
            backward = trellis(model, sequence, "backward", window=window)
            lines = cells.posterior_lines(table, forward, backward, notation)
        else:
            lines = (cells.backward_lines if kind == "backward" else cells.forward_lines)(table, notation)
        blocks.append(Notes(list(lines)))
    return Explanation(tuple(blocks))


def explain_paths(
    model: HMM,
    sequence: SequenceLike,
    n: int,
    *,
    window: Window | None = None,
    logs: bool = False,
    digits: int = 6,
) -> Explanation:
    """Return the `n` best paths, each with its probability and its share of the sequence's.

    Through a window, which works as that of `trellis`, silent states are left out.
    """
    notation, table = Notation(logs, digits), trellis(model, sequence, window=window)
    total, whole = log_likelihood(model, sequence), len(table.symbols) == table.length
    rows = [["rank", "path", notation.name("P(sequence, path)"), notation.name("P(path | sequence)")]]
    for rank, path in enumerate(find_n_best(model, sequence, n), 1):
        states = spell_path(model, path.full_states if whole else path.states[table.start : table.end])
        rows.append([str(rank), states, *map(notation.number, (path.log_prob, path.log_prob - total))])
    return Explanation((Heading(f"Best paths{name_extent(table)}"), Table(rows)))
