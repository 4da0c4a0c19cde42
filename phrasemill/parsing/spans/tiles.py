"""One tile of a product of byte matrices, in the vector instructions of this processor.

PyTorch's and ONNX Runtime's integer LSTMs take their scales from the whole batch, which would make a
sentence's parse depend on its neighbours. Here the sums are exact, so every choice of instructions gives
the same bits.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config, extending

_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
_IS_WIDE = "+avx512vnni" in _FEATURES
_LANES = 16 if _IS_WIDE else 8

# The tile's sums must fit in the registers, of which AVX-512 has 32 and AVX2 has 16.
ROWS, COLUMNS = 4 if _IS_WIDE else 2, 4 * _LANES
DEPTH = 4
"""An instruction multiplies and adds so many neighbouring bytes in each lane."""
LARGEST_WEIGHT = 63
"""AVX2 adds two products in 16 bits, which a larger weight would overflow."""

_INT = ir.IntType(32)
_INTS, _FLOATS = ir.VectorType(_INT, _LANES), ir.VectorType(ir.FloatType(), _LANES)
_SHORTS, _BYTES = ir.VectorType(ir.IntType(16), 2 * _LANES), ir.VectorType(ir.IntType(8), DEPTH * _LANES)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}"), values)


def _picked(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def _repeated(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, _INT(0))
    return _picked(builder, single, [0] * _LANES)


def _add_products(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    if _IS_WIDE or "+avxvnni," in f"{_FEATURES},":
        return _call(builder, f"avx512.vpdpbusd.{32 * _LANES}", _INTS, sums, unsigned, signed)
    unsigned, signed = builder.bitcast(unsigned, _BYTES), builder.bitcast(signed, _BYTES)
    if "+avx2" in _FEATURES:
        pairs = _call(builder, "avx2.pmadd.ub.sw", _SHORTS, unsigned, signed)
        return builder.add(sums, _call(builder, "avx2.pmadd.wd", _INTS, pairs, _SHORTS([1] * _SHORTS.count)))
    wide = ir.VectorType(_INT, _BYTES.count)
    products = builder.mul(builder.zext(unsigned, wide), builder.sext(signed, wide))
    for byte in range(DEPTH):
        sums = builder.add(sums, _picked(builder, products, list(range(byte, wide.count, DEPTH))))
    return sums


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    inputs, input_scales, weights, offsets, scales, biases, outputs = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:-2], arguments, strict=False)
    )
    first_row, first_column = arguments[-2:]
    index = first_row.type
    (count, depth), (_, width) = (cgutils.unpack_tuple(builder, one.shape) for one in (inputs, outputs))

    def address(array: Any, kind: Any, *steps: Any) -> Any:
        pointer = array.data
        for step in steps:
            pointer = builder.gep(pointer, [step])
        return builder.bitcast(pointer, kind.as_pointer())

    def load(array: Any, kind: Any, *steps: Any) -> Any:
        return builder.load(address(array, kind, *steps), align=1, typ=kind)

    # Past the last row, the tile computes that row again.
    wanted, last = (builder.add(first_row, index(row)) for row in range(ROWS)), builder.sub(count, index(1))
    rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in wanted]
    lanes = range(0, COLUMNS, _LANES)
    starts = [load(offsets, _INTS, first_column, index(lane)) for lane in lanes]
    sums = [[cgutils.alloca_once_value(builder, start) for start in starts] for _ in rows]
    with cgutils.for_range_slice(builder, index(0), depth, index(DEPTH)) as (step, _):
        panel = builder.mul(first_column, depth), builder.mul(step, index(COLUMNS))
        columns = [load(weights, _INTS, *panel, index(DEPTH * lane)) for lane in lanes]
        for row, own in zip(rows, sums, strict=True):
            values = _repeated(builder, load(inputs, _INT, builder.mul(row, depth), step))
            for total, column in zip(own, columns, strict=True):
                builder.store(_add_products(builder, builder.load(total), values, column), total)
    for row, own in zip(rows, sums, strict=True):
        row_scale = _repeated(builder, load(input_scales, _FLOATS.element, row))
        for total, lane in zip(own, lanes, strict=True):
            place = first_column, index(lane)
            scale = builder.fmul(row_scale, load(scales, _FLOATS, *place))
            value = builder.fmul(builder.sitofp(builder.load(total), _FLOATS), scale)
            value = builder.fadd(value, load(biases, _FLOATS, *place))
            builder.store(value, address(outputs, _FLOATS, builder.mul(row, width), *place), align=1)
    return context.get_dummy_value()


def _typed(
    _: Any,
    inputs: Any,
    input_scales: Any,
    weights: Any,
    offsets: Any,
    scales: Any,
    biases: Any,
    outputs: Any,
    row: Any,
    column: Any,
) -> Any:
    arrays = inputs, input_scales, weights, offsets, scales, biases, outputs
    return types.void(*arrays, types.intp, types.intp), _emit_tile


fill_tile = extending.intrinsic(_typed)
"""From `row` and `column` on: outputs = (inputs @ weights + offsets) * input_scales * scales + biases.

`inputs` is uint8 [rows, depth], and `weights` int8 [columns / COLUMNS, depth / DEPTH, COLUMNS, DEPTH].
Arrays must be contiguous, and no index is checked.
"""
