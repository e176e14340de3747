"""Explicit SIMD vectors for Numba. This is the only module that touches LLVM.

A vector holds one number in each of its lanes. Arithmetic and comparisons work lane by lane, and a plain
number stands for itself in every lane. LLVM splits a vector that is wider than the processor's registers,
so one source serves AVX-512, AVX2 and NEON. Indices address an array's memory as if it were flat.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import NativeValue, lower_builtin, models, register_model, type_callable, unbox

Vector: TypeAlias = Any  # To mypy, which cannot see Numba's types.

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32
TILE = 4  # Columns that `gather_tile` moves at once.


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


class LanesType(types.Dummy):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int, variant: int) -> None:
        self.dtype, self.width, self.variant = dtype, width, variant
        super().__init__(f"Lanes({dtype}, {width}, {variant})")


class Lanes:
    """An argument that compiles a kernel for one vector shape, and for one `variant` of its logic."""

    def __init__(self, width: int, variant: int = 0, dtype: Any = types.float64) -> None:
        self.width, self.variant = width, variant
        self._numba_type_ = LanesType(dtype, width, variant)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


register_model(LanesType)(models.OpaqueModel)
unbox(LanesType)(lambda _type, _object, python: NativeValue(python.context.get_dummy_value()))


def _operation(result_type: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn `emit(context, builder, result, types, values)` into a function that kernels can call."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(context, builder, signature.return_type, signature.args, values)
            return context.get_dummy_value() if signature.return_type == types.none else value

        def function(*_: Any) -> Any:
            raise TypeError(f"{emit.__name__} runs only inside a kernel")

        function.__name__ = function.__qualname__ = emit.__name__
        function.__doc__ = emit.__doc__
        type_callable(function)(lambda _: result_type)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return define


def _shaped(like: Any) -> VectorType:
    return VectorType(like.dtype, like.width)


def _first_vector(*operands: Any) -> VectorType | None:
    return next((operand for operand in operands if isinstance(operand, VectorType)), None)


def _shuffle(builder: Any, left: Any, right: Any, picks: Any) -> Any:
    return builder.shuffle_vector(
        left, right, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), list(picks))
    )


def _broadcast(context: Any, builder: Any, vector: VectorType, given: Any, value: Any) -> Any:
    if isinstance(given, VectorType):
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(
        blank, context.cast(builder, value, given, vector.dtype), ir.IntType(32)(0)
    )
    return _shuffle(builder, first, blank, [0] * vector.width)


def _operands(context: Any, builder: Any, vector: Any, given: Any, values: Any) -> list[Any]:
    return [_broadcast(context, builder, vector, *pair) for pair in zip(given, values, strict=True)]


def _address(context: Any, builder: Any, given: Any, values: Any, inbounds: bool = True) -> Any:
    """The first two operands are an array and an index."""
    data = context.make_array(given[0])(context, builder, values[0]).data
    return builder.gep(data, [context.cast(builder, values[1], given[1], types.intp)], inbounds=inbounds)


def _load(builder: Any, address: Any, element: Any, width: int) -> Any:
    return builder.load(builder.bitcast(address, ir.VectorType(element, width).as_pointer()), align=1)


def _call_named(builder: Any, name: str, result: Any, values: Any) -> Any:
    function_type = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), values)


def _call(builder: Any, name: str, result: Any, values: Any) -> Any:
    suffix = f"v{values[-1].type.count}{values[-1].type.element.intrinsic_name}"
    return _call_named(builder, f"llvm.{name}.{suffix}", result, values)


@_operation(lambda like: types.intp)
def width(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """width(like): the number of lanes, a constant. `like` is a vector or `Lanes`."""
    return context.get_constant(result, given[0].width)


@_operation(lambda lanes: types.intp)
def variant(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """variant(lanes): a constant, so that LLVM drops the branches of the other variants."""
    return context.get_constant(result, given[0].variant)


@_operation(lambda lanes: LanesType(lanes.dtype, 16 * REGISTER_BYTES // lanes.dtype.bitwidth, lanes.variant))
def widened(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """widened(lanes): the same, but two registers wide."""
    return values[0]


@_operation(lambda lanes: LanesType(lanes.dtype, 2 * TILE, lanes.variant))
def two_tiles(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """two_tiles(lanes): the same, but 2 × TILE lanes wide."""
    return values[0]


@_operation(lambda like, number: _shaped(like))
def splat(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """splat(like, number): the number in every lane."""
    return _broadcast(context, builder, result, given[1], values[1])


@_operation(lambda array, index: array.dtype)
def peek(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """peek(array, index): one element, without the test for a negative index that `array[index]` pays for."""
    return builder.load(_address(context, builder, given, values))


@_operation(lambda array, index, number: types.none)
def poke(context: Any, builder: Any, result: Any, given: Any, values: Any) -> None:
    """poke(array, index, number): the counterpart of `peek`."""
    number = context.cast(builder, values[2], given[2], given[0].dtype)
    builder.store(number, _address(context, builder, given, values))


@_operation(lambda like, array, index: VectorType(array.dtype, like.width))
def load(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """load(like, array, index): as many elements from `index` on as `like` has lanes."""
    address = _address(context, builder, given[1:], values[1:])
    return _load(builder, address, context.get_value_type(result.dtype), result.width)


@_operation(lambda array, index, vector: types.none)
def store(context: Any, builder: Any, result: Any, given: Any, values: Any) -> None:
    """store(array, index, vector). Into an integer array, all but whole numbers that fit give garbage."""
    vector, element = values[2], context.get_value_type(given[0].dtype)
    if given[2].dtype != given[0].dtype:
        whole = builder.fptosi(vector, ir.VectorType(ir.IntType(32), given[2].width))
        vector = builder.trunc(whole, ir.VectorType(element, given[2].width))
    address = builder.bitcast(_address(context, builder, given, values), vector.type.as_pointer())
    builder.store(vector, address, align=1)


@_operation(lambda array, index: types.none)
def prefetch(context: Any, builder: Any, result: Any, given: Any, values: Any) -> None:
    """prefetch(array, index): start loading a cache line. The index may lie outside the array."""
    address = builder.bitcast(_address(context, builder, given, values, inbounds=False), cgutils.voidptr_t)
    operands = [address, *map(ir.IntType(32), (0, 3, 1))]  # To read, into every level, as data.
    _call_named(builder, "llvm.prefetch.p0", ir.VoidType(), operands)


@_operation(lambda like, table, column, offsets, index: types.UniTuple(_shaped(like), TILE))
def gather_tile(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """gather_tile(like, table, column, offsets, index): `TILE` vectors.

    Lane l of vector c is `table[offsets[index + l] + column + c]`. Loading short rows and transposing them
    is several times faster than the processor's gather.
    """
    origin = _address(context, builder, given[1:3], values[1:3])
    offsets = _address(context, builder, given[3:], values[3:])
    element, parts = context.get_value_type(result.dtype.dtype), []
    for lane in range(result.dtype.width):
        offset = builder.load(builder.gep(offsets, [ir.IntType(64)(lane)]))
        offset = context.cast(builder, offset, given[3].dtype, types.intp)
        parts.append(_load(builder, builder.gep(origin, [offset], inbounds=True), element, TILE))
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffle(builder, left, right, range(2 * left.type.count)) for left, right in pairs]
    (rows,) = parts
    even, odd = (_shuffle(builder, rows, rows, range(first, rows.type.count, 2)) for first in (0, 1))
    halves = [(even, 0), (odd, 0), (even, 1), (odd, 1)]
    columns = [_shuffle(builder, half, half, range(first, half.type.count, 2)) for half, first in halves]
    return context.make_tuple(builder, result, columns)


@_operation(lambda mask, chosen, other: _first_vector(chosen, other))
def where(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """where(mask, chosen, other)"""
    return builder.select(values[0], *_operands(context, builder, result, given[1:], values[1:]))


def _pick(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    compare = builder.icmp_signed if isinstance(left.type.element, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare(comparison, left, right), left, right)


def _fold(builder: Any, combine: Callable[[Any, Any], Any], vector: Any) -> Any:
    while (half := vector.type.count // 2) > 0:
        vector = combine(*(_shuffle(builder, vector, vector, range(k, k + half)) for k in (0, half)))
    return builder.extract_element(vector, ir.IntType(32)(0))


@_operation(lambda left, right: _first_vector(left, right))
def maximum(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """maximum(left, right)"""
    return _pick(builder, ">", *_operands(context, builder, result, given, values))


@_operation(lambda left, right: _first_vector(left, right))
def minimum(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """minimum(left, right)"""
    return _pick(builder, "<", *_operands(context, builder, result, given, values))


@_operation(lambda left, right, addend: _first_vector(left, right, addend))
def multiply_add(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """multiply_add(left, right, addend): fused where the processor can."""
    operands = _operands(context, builder, result, given, values)
    return _call(builder, "fmuladd", operands[0].type, operands)


@_operation(lambda left, right: left)
def add_saturating(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """add_saturating(left, right), for signed integers."""
    return _call(builder, "sadd.sat", values[0].type, values)


@_operation(lambda table, codes: table)
def look_up(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """look_up(table, codes): `table[code]` in each lane, for a register of bytes and codes below 32."""
    table, codes = values
    size = result.width
    if "+avx512vbmi" in _FEATURES and size == 64:
        return _call_named(builder, "llvm.x86.avx512.permvar.qi.512", table.type, values)
    if ("+avx512bw" if size == 64 else "+avx2") in _FEATURES:
        # These look among 16 entries, and give zero where a code's top bit is set.
        name = "llvm.x86.avx512.pshuf.b.512" if size == 64 else "llvm.x86.avx2.pshuf.b"
        halves = [
            (_shuffle(builder, table, table, [first + lane % 16 for lane in range(size)]), offset)
            for first, offset in ((0, 0x70), (16, -16))
        ]
        return builder.or_(
            *(
                _call_named(builder, name, half.type, [half, builder.add(codes, codes.type([offset] * size))])
                for half, offset in halves
            )
        )
    found = ir.Constant(table.type, None)
    for lane in map(ir.IntType(32), range(size)):
        entry = builder.extract_element(table, builder.extract_element(codes, lane))
        found = builder.insert_element(found, entry, lane)
    return found


def _slide(distance: int) -> Callable[..., Any]:
    def slide(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
        first = result.width - distance if distance > 0 else -distance
        return _shuffle(builder, values[0], values[1], range(first, first + result.width))

    return _operation(lambda lower, upper: lower)(slide)


# For two neighbouring vectors: up_n(lower, upper) is `upper` moved n lanes up, with the end of `lower` coming
# in, and down_n(lower, upper) is `lower` moved n lanes down, with the start of `upper` coming in.
up_1, up_2, up_4, up_8, down_1, down_2, down_4, down_8 = map(_slide, (1, 2, 4, 8, -1, -2, -4, -8))


@_operation(lambda vector: vector)
def first_lane(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """first_lane(vector), in every lane."""
    return _shuffle(builder, values[0], values[0], [0] * result.width)


@_operation(lambda vector: vector)
def last_lane(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """last_lane(vector), in every lane."""
    return _shuffle(builder, values[0], values[0], [result.width - 1] * result.width)


@_operation(lambda flush: types.boolean)
def flush_subnormals(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """flush_subnormals(flush): make this thread round them to zero, or not; return what it did before.

    On x86 they are slow. A kernel must restore the setting before it returns.
    """
    if "+sse2" not in _FEATURES:
        return values[0]
    word = ir.IntType(32)
    control, bit = cgutils.alloca_once(builder, word), word(1 << 15)
    address = [builder.bitcast(control, cgutils.voidptr_t)]
    _call_named(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), address)
    before = builder.load(control)
    builder.store(
        builder.select(values[0], builder.or_(before, bit), builder.and_(before, builder.not_(bit))), control
    )
    _call_named(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), address)
    return builder.icmp_unsigned("!=", builder.and_(before, bit), word(0))


@_operation(lambda: types.int64)
def cycles(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """cycles(): the processor's clock, on x86; elsewhere, where reading it may be forbidden, zero."""
    if "+sse2" not in _FEATURES:
        return context.get_constant(result, 0)
    return _call_named(builder, "llvm.readcyclecounter", ir.IntType(64), [])


@_operation(lambda mask: types.boolean)
def any_lane(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """any_lane(mask)"""
    return _call(builder, "vector.reduce.or", ir.IntType(1), values)


@_operation(lambda vector: vector.dtype)
def sum_lanes(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """sum_lanes(vector), in a fixed order."""
    return _fold(builder, builder.fadd, values[0])


@_operation(lambda vector: vector.dtype)
def largest_lane(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """largest_lane(vector)"""
    return _fold(builder, lambda left, right: _pick(builder, ">", left, right), values[0])


# Adding 2**52 + 1023 to a whole number leaves it, with the exponent bias, in a double's lowest bits.
_TWO_TO_52_BITS, _BIASED = 0x4330000000000000, 2.0**52 + 1023


@_operation(lambda vector: vector)
def exponent_of(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """exponent_of(vector): floor(log2) of doubles that are not negative; -1023 for zero and subnormals."""
    integers = ir.VectorType(ir.IntType(64), result.width)
    field = builder.lshr(builder.bitcast(values[0], integers), integers([52] * result.width))
    biased = builder.bitcast(builder.or_(field, integers([_TWO_TO_52_BITS] * result.width)), values[0].type)
    return builder.fsub(biased, biased.type([_BIASED] * result.width))


@_operation(lambda vector: vector)
def power_of_two(context: Any, builder: Any, result: Any, given: Any, values: Any) -> Any:
    """power_of_two(vector), for whole doubles from -1022 to 1023; -1023 gives zero."""
    integers = ir.VectorType(ir.IntType(64), result.width)
    biased = builder.fadd(values[0], values[0].type([_BIASED] * result.width))
    return builder.bitcast(
        builder.shl(builder.bitcast(biased, integers), integers([52] * result.width)), biased.type
    )


def _define_operator(function: Any, emit: Callable[[Any, Any, Any], Any], compares: bool = False) -> None:
    def result_type(left: Any, right: Any) -> VectorType | None:
        vector = _first_vector(left, right)
        return VectorType(types.boolean, vector.width) if vector and compares else vector

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, *_operands(context, builder, _first_vector(*signature.args), signature.args, values)
        )

    type_callable(function)(lambda _: result_type)
    for operands in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *operands)(lower)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_define_operator(operator.and_, ir.IRBuilder.and_)
_define_operator(operator.or_, ir.IRBuilder.or_)
_define_operator(operator.gt, lambda builder, left, right: builder.fcmp_ordered(">", left, right), True)
_define_operator(operator.lt, lambda builder, left, right: builder.fcmp_ordered("<", left, right), True)
_define_operator(operator.eq, lambda builder, left, right: builder.fcmp_ordered("==", left, right), True)
