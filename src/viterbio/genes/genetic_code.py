"""Genetic codes, and the coding sequence and protein of a gene."""

from itertools import product
from typing import Any

import numpy as np

from viterbio.errors import ViterbioError
from viterbio.genes.gene import Gene
from viterbio.kinds import require_kind

STOP = "*"
CODONS = ["".join(codon) for codon in product("ACGT", repeat=3)]

_UPPER_DNA = bytes(range(256)).upper().replace(b"U", b"T")
_COMPLEMENT = bytes.maketrans(b"ACGTRYKMBDHV", b"TGCAYRMKVHDB")
_AMBIGUOUS = 64  # Takes a codon's number past the last one, wherever in the codon the base is.
_BASE_NUMBERS = bytes(b"ACGT".index(byte) if byte in b"ACGT" else _AMBIGUOUS for byte in range(256))


def amino_acids(code: int) -> str:
    """Return the 64 letters of an NCBI genetic code, for codons in ACGT order, with `*` for a stop."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    fixed = [key for key, table in tables.items() if table.forward_table.keys().isdisjoint(table.stop_codons)]
    if code not in fixed:
        fault = "has codons that are stops only in some places" if code in tables else "is not one of NCBI's"
        raise ViterbioError(f"genetic code {code} {fault}. Choose from {', '.join(map(str, sorted(fixed)))}")
    return "".join(tables[code].forward_table.get(codon, STOP) for codon in CODONS)


def coding_sequence(gene: Gene, sequence: Any) -> bytes:
    """Return the gene's exons joined, as upper-case DNA read along its strand. `sequence` is its record's."""
    letters = getattr(sequence, "seq", getattr(sequence, "sequence", sequence))
    circle = require_kind(gene, Gene, "the gene").circumference
    if circle and circle != len(letters):
        raise ViterbioError(
            f"the gene is on a circle of {circle:,} bases, and the sequence has {len(letters):,}"
        )
    if (end := max(exon.end for exon in gene.exons)) > len(letters) + circle:
        raise ViterbioError(f"the gene ends at {end:,}, and the sequence has {len(letters):,} bases")
    rounds = (0, circle) if circle else (0,)
    parts = (letters[max(e.start - by, 0) : max(e.end - by, 0)] for e in gene.exons for by in rounds)
    text = b"".join(part.encode() if isinstance(part, str) else bytes(part) for part in parts)
    joined = text.translate(_UPPER_DNA)
    return joined if gene.strand == "+" else joined.translate(_COMPLEMENT)[::-1]


def translate(gene: Gene, sequence: Any, amino_acids: str) -> str:
    """Return the protein of the gene's whole codons, with X for an ambiguous one and no final stop."""
    if not (isinstance(amino_acids, str) and len(amino_acids.encode()) == len(amino_acids) == 64):
        raise ViterbioError(
            "amino_acids must have a letter for each of 64 codons, as `Species.amino_acids` has"
        )
    coding, phase = coding_sequence(gene, sequence), gene.exons[0 if gene.strand == "+" else -1].phase
    return translate_codons(coding[phase:], amino_acids).removesuffix(STOP)


def translate_codons(coding: bytes, amino_acids: str) -> str:
    """Return a letter, stops included, for each whole codon of upper-case DNA."""
    bases = np.frombuffer(coding.translate(_BASE_NUMBERS), np.uint8, len(coding) // 3 * 3)
    codons = bases.reshape(-1, 3) @ np.array([16, 4, 1])
    letters = np.frombuffer(f"{amino_acids}X".encode(), np.uint8)
    return bytes(letters.take(codons, mode="clip")).decode()
