"""Choosing the core of a large family: sequences that are unlike each other, and seldom fragments."""

from collections.abc import Sequence

import numpy as np

from viterbio.runtime.arrays import Bytes, Singles
from viterbio.sequences.alphabet import PROTEIN, Alphabet

_BITS = 2048
_PROTEIN_WORD, _NUCLEOTIDE_WORD = 4, 7

# Amino acids that often replace each other count as one, so that remote relatives still share words.
_GROUPS = ("AST", "C", "DN", "EQ", "FY", "G", "H", "ILMV", "KR", "P", "W")
_GROUP_OF = np.full(256, len(_GROUPS), np.uint8)
for _number, _group in enumerate(_GROUPS):
    _GROUP_OF[[*map(PROTEIN.symbols.index, _group)]] = _number


def choose_core(sequences: Sequence[Bytes], count: int, alphabet: Alphabet) -> tuple[list[int], Singles]:
    """Return `count` places in `sequences`: each in turn the one that shares fewest words with any before.

    Also return (sequences, count): the share of its words that each sequence has in common with those.
    """
    lengths = np.array([*map(len, sequences)])
    if alphabet == PROTEIN:
        sketches = np.array([_sketch(_GROUP_OF[codes], _PROTEIN_WORD) for codes in sequences])
    else:
        sketches = np.array([_sketch(codes, _NUCLEOTIDE_WORD) for codes in sequences])
    sizes = np.bitwise_count(sketches).sum(axis=1).clip(1)
    wholeness, distances, chosen = (lengths / np.median(lengths)).clip(max=1), np.ones(len(lengths)), []
    likeness = np.empty((len(lengths), count), np.float32)
    for rank in range(count):
        chosen.append(best := int((distances * wholeness).argmax()))
        by_chance = sizes * sizes[best] / _BITS
        shared = np.bitwise_count(sketches & sketches[best]).sum(axis=1)
        likeness[:, rank] = (shared - by_chance) / (np.minimum(sizes, sizes[best]) - by_chance + 1)
        distances = np.minimum(distances, 1 - likeness[:, rank])
        distances[best] = -1
    return chosen, likeness


def _sketch(codes: Bytes, word: int) -> np.ndarray:
    """Return a bit for the hash of each word."""
    hashes, bits = np.convolve(codes, 37 ** np.arange(word), "valid") * 40503 >> 5, np.zeros(_BITS, bool)
    bits[hashes % _BITS] = True
    return np.packbits(bits).view(np.uint64)
