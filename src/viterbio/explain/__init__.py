"""Showing the work: trellis tables, pictures and textbook exercises."""
