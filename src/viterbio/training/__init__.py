"""Learning a model from data, and measuring how well it labels."""
