"""Headings, notes and tables, and how each format writes them."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from viterbio.errors import ViterbioError


class Marked(str):
    """A cell that stands out."""

    __slots__ = ()


class Heading(NamedTuple):
    text: str


class Notes(NamedTuple):
    """One sentence, or a list."""

    lines: Sequence[str]


class Table(NamedTuple):
    """The first row is the header, and the first column names the rows."""

    rows: Sequence[Sequence[str]]


Element: TypeAlias = Heading | Notes | Table


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return f"$\\{name.lower() if letter.islower() else name.title()}$"


_TEXT_WIDTH, _LATEX_WIDTH = 100, 72  # In characters. A wider table goes on below.
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_BEYOND_LATEX = re.compile("[^ -ž]|[«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų]")  # Its default fonts lack these.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # Or they could join what stands before them.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': r'\texttt{"}'}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"×": r"$\times$", "←": r"$\leftarrow$", "→": r"$\rightarrow$", "\N{PRIME}": "$'$"}
    | {letter: _greek_command(letter) for letter in _GREEK}
)


@dataclass(frozen=True, repr=False)
class Explanation:
    """Worked tables. They show as text in the REPL and as HTML in a notebook."""

    blocks: tuple[Element, ...]

    def render(self, format: str = "text") -> str:
        """Return them as "text", "markdown", "latex" or "html". The last two are parts of a document."""
        if format not in _WRITERS:
            raise ViterbioError(f"format must be one of {', '.join(_WRITERS)}, not {format!r}")
        return "\n\n".join(map(_WRITERS[format], self.blocks)) + "\n"

    def __repr__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.render("html")


def _printable(text: str) -> str:
    """Spell out control characters, which would break a row or command the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _cells(table: Table, escape: Callable[[str], str], mark: str) -> list[list[str]]:
    return [
        [mark % escape(cell) if isinstance(cell, Marked) else escape(cell) for cell in row]
        for row in table.rows
    ]


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows, strict=True)]


def _parts(table: Table, most: int) -> Iterator[Table]:
    """Split a table into ones of at most `most` characters, each with the first column."""
    widths, first = [width + 3 for width in _widths(table.rows)], 1
    for stop in range(2, len(widths) + 1):
        if stop == len(widths) or widths[0] + sum(widths[first : stop + 1]) > most:
            yield Table([[row[0], *row[first:stop]] for row in table.rows])
            first = stop


def _as_text(block: Element) -> str:
    if isinstance(block, Heading):
        return _printable(block.text)
    if isinstance(block, Notes):
        return "\n".join(map(_printable, block.lines))
    parts = []
    for part in _parts(block, _TEXT_WIDTH):
        rows = _cells(part, _printable, "%s *")
        widths = _widths(rows)
        parts.append("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    return "\n\n".join(parts)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", _printable(text))


def _as_markdown(block: Element) -> str:
    if isinstance(block, Heading):
        return f"### {_escape_markdown(block.text)}"
    if isinstance(block, Notes):
        return "\n".join("- " * (len(block.lines) > 1) + _escape_markdown(line) for line in block.lines)
    header, *rows = _cells(block, _escape_markdown, "**%s**")
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _escape_latex(text: str) -> str:
    text = _printable(unicodedata.normalize("NFC", text)).translate(_LATEX)
    text = _BEYOND_LATEX.sub(lambda found: f"(U+{ord(found[0]):04X})", text)
    text = re.sub(r"([-'])(?=\1)", r"\1{}", text)  # A pair would become a dash or a quotation mark.
    return re.sub(r"(?<![^ (])-(?=[ \d]|inf)", "$-$", text)


def _as_latex(block: Element) -> str:
    if isinstance(block, Heading):
        return f"\\subsection*{{{_escape_latex(block.text)}}}"
    if isinstance(block, Notes):
        return "\\noindent " + " \\\\\n".join(map(_escape_latex, block.lines))
    parts = []
    for part in _parts(block, _LATEX_WIDTH):
        header, *rows = (" & ".join(row) + r" \\" for row in _cells(part, _escape_latex, r"\textbf{%s}"))
        begin = f"\\begin{{tabular}}{{{'l' * len(part.rows[0])}}}"
        parts.append("\n".join([r"\begin{flushleft}", begin, header, r"\hline", *rows, r"\end{tabular}"]))
    return "\n\n".join(part + "\n\\end{flushleft}" for part in parts)


def _escape_html(text: str) -> str:
    # Notebooks read what lies between two dollars as mathematics, unless a tag parts them.
    return html.escape(_printable(text)).replace("$", "<span>$</span>")


def _as_html(block: Element) -> str:
    if isinstance(block, Heading):
        return f"<h4>{_escape_html(block.text)}</h4>"
    if isinstance(block, Notes):
        return f"<p>{'<br>'.join(map(_escape_html, block.lines))}</p>"
    header, *rows = _cells(block, _escape_html, "<b>%s</b>")
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>\n" for row in rows)
    return f"<table>\n<tr><th>{'</th><th>'.join(header)}</th></tr>\n{body}</table>"


_WRITERS = {"text": _as_text, "markdown": _as_markdown, "latex": _as_latex, "html": _as_html}
