"""A compiled kernel as bytes, and back.

Numba's own way back does much that only compiling needs, and that would be a quarter of a short run.
"""

import pickle
from functools import cache, partial
from typing import Any

from llvmlite import binding
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import _nrt_python


def pack(compiled: Any) -> bytes:
    (name, _, (code, bitcode)), *described, _, reload_init, environments = compiled._reduce()
    # An environment without constants serves only object mode, and to load it imports the compiler.
    environments = [one for one in environments if one.consts]
    packed: bytes = serialize.dumps((name, code, bitcode, (*described, "", reload_init, environments)))
    return packed


def unpack(packed: bytes, context: Any) -> Any:
    name, code, bitcode, described = pickle.loads(packed)
    _name_runtime_functions()
    # Numba would parse the bitcode to list its symbols. Only these two are ever looked up.
    function = described[0]
    context.codegen()._engine._defined_symbols |= {
        function.llvm_func_name,
        function.llvm_cpython_wrapper_name,
    }
    compiled = CompileResult._rebuild(context, (name, "object", (code, _no_bitcode())), *described)
    # A kernel that is compiled later, and calls this one, does need it.
    compiled.library._get_module_for_linking = partial(binding.parse_bitcode, bitcode)
    return compiled


@cache
def _no_bitcode() -> Any:
    return binding.parse_assembly("").as_bitcode()


@cache
def _name_runtime_functions() -> None:
    """Tell LLVM of the C half of Numba's runtime. Each kernel has a copy of the half that Numba compiles."""
    for name, address in _nrt_python.c_helpers.items():
        binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)
