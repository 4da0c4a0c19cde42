"""Vector instructions for Numba, whose own vectoriser will not keep a tile of sums in registers.

Arrays must be contiguous float32. An index counts values from the array's start and is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config, extending

_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
LANES = 16 if "+avx512f" in _FEATURES else 8

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_REGISTER = ir.VectorType(_FLOAT, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


_VECTOR = _VectorType()


class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _REGISTER)


extending.register_model(_VectorType)(_VectorModel)


def _instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable from compiled code. An array arrives as its data pointer."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = []
            for value, given, wanted in zip(
                cgutils.unpack_tuple(builder, arguments[0]), signature.args[0], parameters, strict=True
            ):
                if wanted is types.Array:
                    values.append(context.make_array(given)(context, builder, value).data)
                else:
                    values.append(context.cast(builder, value, given, wanted))
            made = emit(builder, *values)
            return context.get_dummy_value() if result is types.void else made

        def type_call(context: Any, *given: Any) -> Any:
            return result(types.StarArgTuple(given)), generate

        type_call.__name__ = type_call.__qualname__ = emit.__name__
        return extending.intrinsic(type_call)

    return define


def _address(builder: Any, data: Any, index: Any, pointee: Any = _REGISTER) -> Any:
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def _splat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.Constant(_REGISTER, ir.Undefined), value, _INT(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _pair_sums(builder: Any, first: Any, second: Any, count: int) -> Any:
    even, odd = (_shuffle(builder, first, second, list(range(lane, 2 * count, 2))) for lane in (0, 1))
    return builder.fadd(even, odd)


@_instruction(_VECTOR, types.Array, types.intp)
def load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_address(builder, data, index), align=4)


@_instruction(types.void, types.Array, types.intp, _VECTOR)
def store(builder: Any, data: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, index), align=4)


@_instruction(_VECTOR, types.float32)
def splat(builder: Any, value: Any) -> Any:
    return _splat(builder, value)


@_instruction(_VECTOR, types.Array, types.intp)
def splat_at(builder: Any, data: Any, index: Any) -> Any:
    return _splat(builder, builder.load(builder.gep(data, [index])))


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def maximum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@_instruction(_VECTOR, _VECTOR, types.float32, types.float32)
def clip(builder: Any, vector: Any, low: Any, high: Any) -> Any:
    low, high = _splat(builder, low), _splat(builder, high)
    vector = builder.select(builder.fcmp_ordered("<", vector, low), low, vector)
    return builder.select(builder.fcmp_ordered(">", vector, high), high, vector)


@_instruction(types.float32, _VECTOR)
def total(builder: Any, vector: Any) -> Any:
    while vector.type.count > 1:
        vector = _pair_sums(builder, vector, vector, vector.type.count // 2)
    return builder.extract_element(vector, _INT(0))


@_instruction(types.void, types.Array, types.intp, _VECTOR, _VECTOR, _VECTOR, _VECTOR)
def store_totals(builder: Any, data: Any, index: Any, *four: Any) -> None:
    """Store the totals of four vectors side by side."""
    a, b, c, d = four
    sums = _pair_sums(builder, _pair_sums(builder, a, b, LANES), _pair_sums(builder, c, d, LANES), LANES)
    while sums.type.count > 4:
        sums = _pair_sums(builder, sums, sums, sums.type.count // 2)
    builder.store(sums, _address(builder, data, index, sums.type), align=4)


@_instruction(types.void, types.Array, types.intp)
def prefetch(builder: Any, data: Any, index: Any) -> None:
    """Ask for the cache line in the second-level cache. Any index is safe."""
    address = _address(builder, data, index, ir.IntType(8))
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INT(0), _INT(2), _INT(1)])


def _define_operator(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    def emit(builder: Any, first: Any, second: Any) -> Any:
        return getattr(builder, instruction)(first, second, flags=["contract"])

    apply = _instruction(_VECTOR, _VECTOR, _VECTOR)(emit)

    extending.overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _VECTOR else None)


for _symbols, _name in (
    ("add iadd", "fadd"),
    ("sub isub", "fsub"),
    ("mul imul", "fmul"),
    ("truediv", "fdiv"),
):
    for _symbol in _symbols.split():
        _define_operator(getattr(operator, _symbol), _name)
