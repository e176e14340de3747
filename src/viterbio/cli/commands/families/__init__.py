"""Profiles and multiple alignment."""
