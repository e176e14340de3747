"""The fields of BED and GFF3 as R, pandas and spreadsheets write them."""

import re

# With a capital E it is a spreadsheet's, which has rounded it.
_FLOAT = re.compile(r"([0-9]{1,18})(?:\.([0-9]{1,18}))?(?:e\+?([0-9]{1,2}))?")
_WORD = re.compile(r'(?:"[^"]*")+(?!\S)|\S+')


def split_words(line: str) -> list[str]:
    """Split at spaces, except those in quotes."""
    return _WORD.findall(line) if '"' in line else line.split()


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def unquoted(field: str) -> str:
    return field[1:-1].replace('""', '"') if len(field) > 1 and field[0] == field[-1] == '"' else field


def in_digits(field: str) -> str:
    """Return a whole number such as 1e+05 or 100.0 as plain digits, and anything else as it is."""
    if found := _FLOAT.fullmatch(field := unquoted(field.strip())):
        whole, fraction, exponent = found.groups("")
        number, rest = divmod(int(whole + fraction) * 10 ** int(exponent or 0), 10 ** len(fraction))
        return field if rest else str(number)
    return field
