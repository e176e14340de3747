"""Settings that shorten a run, and that only a process of our own may have."""

import atexit
import gc
import os
import sys
from typing import Any


def tune_process() -> None:
    # Searching Numba's many lasting objects for cycles, on import and at exit, is slow.
    gc.set_threshold(400_000)
    atexit.register(gc.freeze)
    sys.setswitchinterval(1e-4)  # A thread that leaves a kernel should not wait long for the GIL.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads, unused here, spin on import.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # It would search all installed packages.
    sys.meta_path.insert(0, _HideNumbasExtras())


class _HideNumbasExtras:
    """Where they are installed, `import numba` imports SciPy for its version and PyYAML for a rare file."""

    def find_spec(self, name: str, *_: Any) -> None:
        is_extra = name == "scipy" or (name == "yaml" and not os.path.exists(".numba_config.yaml"))  # noqa: PTH110
        if is_extra and "numba" in sys.modules and not hasattr(sys.modules["numba"], "config"):
            raise ModuleNotFoundError(name=name)
