"""A table's cells as a heading, rows and notes."""

from collections.abc import Iterable, Iterator

from viterbio.explain import arithmetic as cells
from viterbio.explain.cells import Cells, winning_cells
from viterbio.explain.document import Element, Heading, Marked, Notes, Table
from viterbio.explain.notation import Notation
from viterbio.model.hmm import HMM


def table_blocks(table: Cells, notation: Notation) -> Iterator[Element]:
    names, winners = table.model.states, winning_cells(table)
    rows = [["", *(f"{place} {symbol}" for place, symbol in enumerate(table.symbols, table.start + 1))]]
    for state, name in enumerate(names):
        rows.append([name])
        for row, log in enumerate(table.logs[:, state]):
            source = -1 if table.pointers is None else table.pointers[row, state]
            text = notation.number(log) + (f" ←{names[source]}" if source >= 0 else "")
            rows[-1].append(Marked(text) if (row, state) in winners else text)
    yield Heading(f"{table.kind.capitalize()} table{' in natural logs' * notation.logs}{name_extent(table)}")
    yield Table(rows)
    notes = [f"{notation.name(cells.total_name(table))} = {notation.number(table.log_prob)}"]
    if table.path is not None:
        notes.insert(0, f"Best path: {spell_path(table.model, table.path)}")
    yield Notes(notes)


def name_extent(table: Cells) -> str:
    whole = len(table.symbols) == table.length
    return "" if whole else f", positions {table.start + 1:,} to {table.end:,} of {table.length:,}"


def spell_path(model: HMM, states: Iterable[int]) -> str:
    separator = "" if all(len(name) == 1 for name in model.states) else " "
    return separator.join(model.states[state] for state in states)
