"""Labelled examples: what they say about a model, and how well predictions agree with them."""
