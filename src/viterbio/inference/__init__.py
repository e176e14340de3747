"""Scoring and decoding, one algorithm a file, and the machinery that they share."""
