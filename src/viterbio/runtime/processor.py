"""The processor that kernels are compiled for. This is the one place that knows about instruction sets.

Code is for a level of instructions, not for one model, so a cache serves all machines of that level.
"""

import os
import platform
from functools import cache
from typing import NamedTuple

from llvmlite import binding
from numba import config
from numba.core.registry import cpu_target

from viterbio.errors import ViterbioError
from viterbio.runtime.cache_folder import level_to_run


class Processor(NamedTuple):
    """`look_up` names the instruction that picks entries of a small table, if there is one."""

    level: str
    vector_bytes: int
    registers: int
    look_up: str | None
    llvm_name: str
    needs: frozenset[str] = frozenset()

    @property
    def is_x86(self) -> bool:
        return self.llvm_name.startswith("x86")


_SSE4 = frozenset(["sse2", "ssse3", "sse4.2", "popcnt", "cx16"])
_AVX2 = _SSE4 | {"avx2", "fma", "bmi", "bmi2", "lzcnt", "movbe", "f16c"}
_AVX512 = _AVX2 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
# For each architecture, the best first.
_X86 = (
    Processor("avx512", 64, 32, "vpermw", "x86-64-v4", _AVX512),
    Processor("avx2", 32, 16, "pshufb", "x86-64-v3", _AVX2),
    Processor("sse4", 16, 16, "pshufb", "x86-64-v2", _SSE4),
    Processor("sse2", 16, 16, None, "x86-64"),
)
_ARM = (Processor("neon", 16, 32, "tbl", "generic"),)
_OTHER = (Processor("generic", 16, 16, None, ""),)
_LEVELS = {"x86_64": _X86, "amd64": _X86, "aarch64": _ARM, "arm64": _ARM}


@cache  # We change those settings below.
def usable_levels() -> list[Processor]:
    """Return the levels that this machine runs, and that Numba's own settings allow."""
    levels = _LEVELS.get(platform.machine().lower(), _OTHER)
    if len(levels) == 1:
        return [*levels]
    listed = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
    present = {feature[1:] for feature in listed.split(",") if feature.startswith("+")}
    return [level for level in levels if level.needs <= present]


def _choose() -> Processor:
    levels = {level.level: level for level in usable_levels()}
    name = os.environ.get("VITERBIO_PROCESSOR", "").lower() or level_to_run([*levels])
    if name not in levels:
        raise ViterbioError(f"VITERBIO_PROCESSOR is {name!r}, and this machine runs {', '.join(levels)}")
    return levels[name]


def _vector_bytes(processor: Processor) -> int:
    """Tests may ask for another width than the registers have. LLVM then splits or joins vectors."""
    given = os.environ.get("VITERBIO_VECTOR_BYTES") or str(processor.vector_bytes)
    if given not in ("16", "32", "64"):
        raise ViterbioError(f"VITERBIO_VECTOR_BYTES must be 16, 32 or 64, not {given!r}")
    return int(given)


PROCESSOR = _choose()
VECTOR_BYTES = _vector_bytes(PROCESSOR)
CACHE_LINE_BYTES = 64

# Numba reads these once, when a program first uses it. After that, new code is for this machine's own model.
_numba_is_set_up = "_toplevel_target_context" in vars(cpu_target)
if PROCESSOR.llvm_name and not _numba_is_set_up and config.CPU_NAME is None and config.CPU_FEATURES is None:
    config.CPU_NAME, config.CPU_FEATURES = PROCESSOR.llvm_name, ""
