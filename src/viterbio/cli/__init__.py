"""The `viterbio` command. Each subcommand is a module that parses, calls the library and writes.

`--help` imports every subcommand, so they import NumPy and the engine only once they run.
"""
