"""The compiled loops of the ready tools."""
