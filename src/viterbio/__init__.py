"""viterbio: label biological sequences with hidden Markov models."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `viterbio --help` does not wait for NumPy and Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
