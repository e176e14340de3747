"""Alphabets, the immutable HMM and its file."""
