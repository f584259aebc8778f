"""Eight 64-bit integers as one value inside a kernel.

The operations are plain LLVM vector instructions, which it lowers to AVX-512, AVX2 or NEON as the machine allows.
Offsets count elements from the start of a contiguous int64 array, and are not bounds-checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.IntType(64), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=8)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same integer in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.int64), emit


@intrinsic
def popcount(_: Any, value: Any) -> Any:
    """The set bits of an integer, or of each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        name = f"llvm.ctpop.v{LANES}i64" if kind == _VECTOR else "llvm.ctpop.i64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name), arguments
        )

    return value(value), emit


@intrinsic
def is_one(_: Any, value: Any) -> Any:
    """1 in the lanes that hold 1, and 0 in the others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.icmp_signed("==", arguments[0], _VECTOR([1] * LANES)), _VECTOR)

    return _lanes(_lanes), emit


def _define_operator(instruction: str, *functions: Any) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, arguments: getattr(builder, instruction)(
            *arguments
        )

    for function in functions:
        overload(function)(
            lambda left, right: (lambda left, right: apply(left, right)) if left == right == _lanes else None
        )


_define_operator("add", operator.add, operator.iadd)
_define_operator("sub", operator.sub, operator.isub)
_define_operator("and_", operator.and_)
