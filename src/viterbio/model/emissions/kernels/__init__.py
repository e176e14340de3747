"""The compiled loops of the families."""
