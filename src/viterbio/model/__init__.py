"""The immutable HMM: its transitions, its emissions and its file."""
