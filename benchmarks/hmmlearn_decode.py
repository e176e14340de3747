"""What `viterbio decode` replaces: Biopython and hmmlearn, from FASTA to BED.

Usage: python benchmarks/hmmlearn_decode.py MODEL.npz SEQS.fa
"""

import sys

import numpy as np
from Bio import SeqIO
from hmmlearn.hmm import CategoricalHMM

arrays = np.load(sys.argv[1])
model = CategoricalHMM(len(arrays["start"]))
model.startprob_, model.transmat_, model.emissionprob_ = (
    arrays["start"],
    arrays["transitions"],
    arrays["emissions"],
)
for record in SeqIO.parse(sys.argv[2], "fasta"):
    codes = np.frombuffer(bytes(record.seq).translate(bytes.maketrans(b"ACGT", bytes(range(4)))), np.uint8)
    states = model.predict(codes[:, None])
    starts = np.flatnonzero(np.diff(states, prepend=-1))
    for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(states)], strict=True):
        print(record.id, start, end, states[start], sep="\t")
