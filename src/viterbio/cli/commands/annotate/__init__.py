"""The ready tools."""
