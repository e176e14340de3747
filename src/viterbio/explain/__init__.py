"""Showing the work: trellis tables and textbook exercises."""
