"""Multiple alignment: a consistent core from pair HMMs, and the rest placed beside it."""
