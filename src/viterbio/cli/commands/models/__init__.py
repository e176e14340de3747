"""Making, training and judging models."""
