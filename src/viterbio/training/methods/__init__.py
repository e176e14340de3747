"""The methods of training, each a series of rounds, and when they have converged."""
