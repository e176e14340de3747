"""How many of a SCOP domain's relatives a search with that one sequence ranks above its first false hit.

A hit in the query's superfamily is true, one in another fold is false, and the rest are ignored. Every tenth
record is a query. Both programs run on one thread, with their default thresholds. With --rounds, the last
round counts.
"""

import argparse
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


def search_with_viterbio(queries, records, rounds):
    """Return each query's reported hits, best first, as a mapping from name to significance."""
    settings = {"alphabet": "protein", "threads": 1}
    if rounds > 1:
        hits = [
            hit for *_, last in vb.iterate_search(queries, records, rounds, **settings) for hit in last.hits
        ]
    else:
        hits = vb.search_profiles(queries, records, **settings)
    rankings = [{} for _ in queries]
    for hit in hits:
        rankings[hit.profile.number][hit.target.name] = hit.included
    return rankings


def search_with_pyhmmer(queries, records, rounds):
    amino = pyhmmer.easel.Alphabet.amino()

    def digitize(record):
        return pyhmmer.easel.TextSequence(name=record.name, sequence=record.sequence.decode()).digitize(amino)

    sides = list(map(digitize, queries)), list(map(digitize, records))
    if rounds > 1:
        lasts = pyhmmer.hmmer.jackhmmer(*sides, max_iterations=rounds, cpus=1, incE=1e-3, incdomE=1e-3)
        results = (last.hits for last in lasts)
    else:
        results = pyhmmer.phmmer(*sides, cpus=1)
    return [{hit.name: hit.included for hit in hits.reported} for hits in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="5 compares --iterate with jackhmmer")
    parser.add_argument("--every", type=int, default=10, help="one record in so many is a query")
    arguments = parser.parse_args()
    records = list(vb.read_sequences(SCOP))
    sizes = Counter(lineage(record.name, 3) for record in records)
    queries = [record for record in records[:: arguments.every] if sizes[lineage(record.name, 3)] > 1]
    print_header(
        "Program", "Queries", "Relatives before the first false hit", "Significant hits", "CPU seconds"
    )
    significant = []
    for program, search in (("viterbio", search_with_viterbio), ("pyhmmer", search_with_pyhmmer)):
        search(queries[:1], records, arguments.rounds)  # Loads the kernels.
        started = time.process_time()
        rankings = search(queries, records, arguments.rounds)
        seconds = time.process_time() - started
        pairs = list(zip((query.name for query in queries), rankings, strict=True))
        share = np.mean([share_found(query, ranked, sizes) for query, ranked in pairs])
        significant.append({(query, name) for query, ranked in pairs for name in ranked if ranked[name]})
        print_row(program, len(queries), f"{share:.2%}", len(significant[-1]), f"{seconds:.1f}")
    ours, theirs = significant
    print(f"\nviterbio has {len(ours & theirs) / len(theirs):.2%} of pyhmmer's significant hits.")


if __name__ == "__main__":
    main()
