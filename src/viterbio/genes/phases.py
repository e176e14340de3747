"""Giving coding segments their phases."""

from collections.abc import Iterable

from viterbio.genes.gene import Exon


def phased_exons(spans: Iterable[tuple[int, int]], strand: str, phase: int = 0) -> tuple[Exon, ...]:
    """Return (start, end) pairs as exons by ascending position. `phase` is that of the first on `strand`."""
    exons = []
    for start, end in sorted(spans, reverse=strand == "-"):
        exons.append(Exon(start, end, phase))
        phase = (phase - (end - start)) % 3
    return tuple(exons if strand == "+" else reversed(exons))
