"""512 bits of integers as one value inside a kernel: eight of 64 bits, or sixteen of 32.

The operations are plain LLVM vector instructions, which it lowers to AVX-512, AVX2 or NEON as the machine allows.
Offsets count elements from the start of a contiguous array, and are not bounds-checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
NARROW_LANES = 16


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.vector = ir.VectorType(ir.IntType(element.bitwidth), 512 // element.bitwidth)
        super().__init__(f"Lanes({element})")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    vector = _Lanes(signature.args[0].dtype).vector
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return _Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _Lanes(array.dtype)), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching what `load` will want. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_pointer(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        read_data_to_keep = map(cgutils.int32_t, (0, 3, 1))
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *read_data_to_keep]
        )

    return types.void(array, types.intp), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same integer in every lane."""
    element = types.unliteral(value)
    vector = _Lanes(element).vector

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = builder.insert_element(vector(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), vector.count)(None))

    return _Lanes(element)(element), emit


@intrinsic
def any_of(_: Any, value: Any) -> Any:
    """Whether any lane is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = ir.IntType(value.vector.count)
        is_set = builder.bitcast(builder.icmp_signed("!=", arguments[0], value.vector(None)), flags)
        return builder.icmp_unsigned("!=", is_set, flags(0))

    return types.boolean(value), emit


def _unary(build: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, value: Any) -> Any:
        return value(value), lambda context, builder, signature, arguments: build(builder, *arguments)

    return apply


def _binary(build: Callable[[Any, Any, Any], Any], *operators: Any) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, arguments: build(builder, *arguments)

    for function in operators:
        overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, _Lanes) and a == b else None)
    return apply


def _set_bits(builder: Any, value: Any) -> Any:
    kind = value.type
    name = f"v{kind.count}{kind.element}" if isinstance(kind, ir.VectorType) else kind
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), f"llvm.ctpop.{name}")
    return builder.call(function, [value])


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(">", a, b), a, b)


popcount = _unary(_set_bits)
magnitude = _unary(lambda builder, value: _larger(builder, value, builder.sub(value.type(None), value)))
smaller = _binary(_smaller)
larger = _binary(_larger)
# A comparison gives -1 in the lanes where it holds, and 0 in the others.
below = _binary(lambda builder, a, b: builder.sext(builder.icmp_signed("<", a, b), a.type))
equal = _binary(lambda builder, a, b: builder.sext(builder.icmp_signed("==", a, b), a.type))
_binary(ir.IRBuilder.add, operator.add, operator.iadd)
_binary(ir.IRBuilder.sub, operator.sub, operator.isub)
_binary(ir.IRBuilder.and_, operator.and_)
