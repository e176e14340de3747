"""What a pyhmmer user would run: the whole process that `profiles.py` times.

Usage: python benchmarks/pyhmmer_search.py search|scan PROFILES SEQS THREADS
"""

import sys

import pyhmmer

mode, profiles, seqs, threads = sys.argv[1:]
amino = pyhmmer.easel.Alphabet.amino()
with pyhmmer.easel.SequenceFile(seqs, digital=True, alphabet=amino) as file:
    proteins = file.read_block()
with pyhmmer.plan7.HMMFile(profiles) as file:
    if mode == "search":
        results = pyhmmer.hmmsearch(file, proteins, cpus=int(threads))
    else:
        pressed = pyhmmer.plan7.OptimizedProfileBlock(amino, file.optimized_profiles())
        results = pyhmmer.hmmscan(proteins, pressed, cpus=int(threads))
    for hits in results:
        hits.write(sys.stdout.buffer, format="domains", header=False)
