"""HMMER's programs, by their own command lines."""
