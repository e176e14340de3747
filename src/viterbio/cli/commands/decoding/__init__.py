"""Applying a model to sequences."""
