"""Scoring, decoding and sampling: one algorithm a file, and their results."""
