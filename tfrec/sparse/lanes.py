"""A Numba type of 64 floats that live in vector registers.

Numba vectorises loops over memory, but cannot keep a row of sums in registers from one loop to the next,
and that is what a sparse product needs. LLVM maps this type to whatever vectors the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_intrinsic: Any = intrinsic  # its callers leave out the first argument, which no annotation can say
_FAST = ("contract", "reassoc")


class _Lanes(types.Type):
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _pick(builder: Any, vector: Any, places: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), list(places))
    return builder.shuffle_vector(vector, vector, mask)


@_intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 64 floats at flat position `offset` of a contiguous array."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), build


@_intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.none(array, types.intp, lanes), build


@_intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), values[0], cgutils.int32_t(0))
        return _pick(builder, first, [0] * LANES)

    return _LANES(types.float32), build


@_intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.fadd(builder.fmul(*values[:2], flags=_FAST), values[2], flags=_FAST)

    return _LANES(a, b, c), build


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            vector = builder.fadd(
                _pick(builder, vector, range(half)), _pick(builder, vector, range(half, 2 * half))
            )
        return builder.extract_element(vector, cgutils.int32_t(0))

    return types.float32(lanes), build
