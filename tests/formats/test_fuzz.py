"""A mangled file gives a result or one clear error, whichever command reads it."""

import random
import re
from pathlib import Path

import pytest

from tests.formats.samples import GENBANK, GENES, GTF, MODEL, SAMPLES, STOCKHOLM, arguments, write_companions

WORDS = [
    *b'0 1 -1 0.5 1e308 1e-320 nan inf 99999999999 * . - ? "" [] {} null true " "\\ud800"'.split(),
    *b"// > @ # ; =".split(),
    *(b"9" * 20, b"9" * 400, b"9" * 5000, b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", b"\x0c"),
    *(letter.encode() for letter in "é²٣İ\u2028\ufeff\u00a0"),
]


def mangle(data, rng):
    """Drop, repeat or replace a line, a word or a byte."""
    head, tail = data[:3000], data[3000:]  # The rest of a species file is only more numbers.
    parts = re.findall(rng.choice([rb".*\n?", rb"[\w.]+|\W", rb"[\w.]+|\W", rb"(?s:.)"]), head)
    place = rng.choice([number for number, part in enumerate(parts) if part != b" "])
    new = rng.choice([b"", rng.choice(parts), rng.choice(WORDS), rng.choice(WORDS)])
    parts[place] = rng.choice([new, new, new + parts[place]])
    return b"".join(parts[: place + 1]) if rng.random() < 0.05 else b"".join(parts) + tail


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_mangled_file_works_or_is_refused(cli, tmp_path, kind):
    write_companions(tmp_path)
    sample, rng = SAMPLES[kind], random.Random(kind)
    for _ in range(25):
        Path("mangled").write_bytes(mangle(sample.data, rng))
        run = cli(*arguments(rng.choice(sample.commands), "mangled"))
        assert (run.status, len(re.findall("^error: ", run.err, re.MULTILINE))) in ((0, 0), (1, 1), (2, 1))


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("gff3 genes", GENES.replace(b"24", b"9" * 5000), "line 2: the feature lies outside"),
        ("genbank genes", GENBANK.replace(b">24", b"9" * 400), "is not the location of a CDS"),
        ("gtf genes", GTF * 101, "line 303: this stop_codon is one of over 100"),
        ("model", MODEL.replace(b"0.1", b"9" * 5000), "not valid TOML"),
        ("stockholm", STOCKHOLM[:16] + b"".join(b"#=GR p %d x\n" % n for n in range(101)), "100 kinds"),
        ("rosalind", SAMPLES["rosalind"].data.replace(b"H L", b"H " * 1001), "more than 1,000 names"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_take_too_long_is_refused(cli, kind, data, message):
    Path("mangled").write_bytes(data)
    assert message in cli(*arguments(SAMPLES[kind].commands[0], "mangled")).err


def test_one_long_name_does_not_pad_every_row(cli):
    names = [f"r{number}" for number in range(2000)]
    names[1000] = "x" * 20_000
    Path("in.fa").write_text("".join(f">{name}\nGC\n" for name in names))
    assert cli("decode", "gc-toy", "in.fa").rows == [[name, "0", "2", "H"] for name in names]
