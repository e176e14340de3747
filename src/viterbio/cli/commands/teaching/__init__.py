"""Showing the work."""
