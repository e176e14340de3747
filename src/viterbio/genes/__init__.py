"""Finding eukaryotic genes and splice sites with a semi-Markov model."""
