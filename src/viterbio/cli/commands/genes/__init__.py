"""Genes and splice sites."""
