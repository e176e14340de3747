"""Profile HMMs of sequence families: build, search and align, as HMMER 3 does."""
