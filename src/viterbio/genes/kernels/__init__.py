"""The loops of gene finding: arrays in, arrays out."""
