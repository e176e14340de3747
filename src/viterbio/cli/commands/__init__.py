"""A module for each command, in a folder for each group. A command parses, calls and reports."""
