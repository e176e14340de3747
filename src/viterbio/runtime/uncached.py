"""Saying, once, why compiled code is not kept."""

import logging
from functools import cache

import numba

# What Numba's private names raise when a new version has moved or changed them.
PRIVATE_NAME_FAULTS = (ImportError, AttributeError, TypeError, ValueError)


def warn_of_numba(error: Exception) -> None:
    logging.getLogger("viterbio").debug("Numba's private names failed", exc_info=error)
    warn_once(f"viterbio's cache does not work with Numba {numba.__version__}. Upgrade viterbio")


@cache
def warn_once(reason: str) -> None:
    logging.getLogger("viterbio").warning("warning: compiled code is not kept for later runs: %s", reason)
