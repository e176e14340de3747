"""Learning a species from its genes."""
