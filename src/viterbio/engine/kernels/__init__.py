"""The general recursions: arrays in, arrays out.

Kernels do not check bounds. Whoever calls one answers for the shapes and index ranges in its docstring.
"""
