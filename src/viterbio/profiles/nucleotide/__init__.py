"""The search of long DNA and RNA targets, in which a hit is a locus: what `nhmmer` does."""
