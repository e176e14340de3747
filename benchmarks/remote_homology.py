"""How many of a SCOP domain's relatives a search with that one sequence ranks above its first false hit.

A hit in the query's superfamily is true, one in another fold is false, and the rest are ignored. Every tenth
record is a query. Both programs run on one thread, with their default thresholds.
"""

import time
from collections import Counter

import numpy as np
import pyhmmer
from common import SHARED, print_header, print_row

import viterbio as vb

SCOP = SHARED / "data/proteins/scop40/scop40_sample.fa.gz"


def lineage(name, depth):
    """Names are id/class.fold.superfamily.family."""
    return tuple(name.partition("/")[2].split(".")[:depth])


def share_found(query, ranked, sizes):
    found = 0
    for name in ranked:
        if lineage(name, 2) != lineage(query, 2):
            break
        found += name != query and lineage(name, 3) == lineage(query, 3)
    return found / (sizes[lineage(query, 3)] - 1)


def rank_with_viterbio(queries, records):
    profiles = [vb.build_profile_from_sequence(query, alphabet="protein") for query in queries]
    rankings = [[] for _ in queries]
    for hit in vb.search_profiles(profiles, records, threads=1):
        rankings[hit.profile.number].append(hit.target.name)
    return rankings


def rank_with_pyhmmer(queries, records):
    amino = pyhmmer.easel.Alphabet.amino()

    def digitize(record):
        return pyhmmer.easel.TextSequence(name=record.name, sequence=record.sequence.decode()).digitize(amino)

    results = pyhmmer.phmmer(list(map(digitize, queries)), list(map(digitize, records)), cpus=1)
    return [[hit.name for hit in hits.reported] for hits in results]


def main():
    records = list(vb.read_sequences(SCOP))
    sizes = Counter(lineage(record.name, 3) for record in records)
    queries = [record for record in records[::10] if sizes[lineage(record.name, 3)] > 1]
    print_header("Program", "Queries", "Relatives before the first false hit", "CPU seconds")
    for program, rank in (("viterbio", rank_with_viterbio), ("pyhmmer", rank_with_pyhmmer)):
        rank(queries[:1], records)  # Loads the kernels.
        started = time.process_time()
        rankings = rank(queries, records)
        seconds = time.process_time() - started
        shares = [
            share_found(query.name, ranked, sizes) for query, ranked in zip(queries, rankings, strict=True)
        ]
        print_row(program, len(queries), f"{np.mean(shares):.2%}", f"{seconds:.1f}")


if __name__ == "__main__":
    main()
