"""512 bits as one value inside a kernel: eight floats, eight integers of 64 bits, or sixteen of 32.

The operations are plain LLVM vector instructions, which it lowers to AVX-512, AVX2 or NEON as the machine allows.
Offsets count elements from the start of a contiguous array, and are checked only under NUMBA_BOUNDSCHECK.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from infoscape.kernels.compiler import kernel
from infoscape.lattice.ranks import Array

LANES = 8
NARROW_LANES = 16


@kernel
def aligned_zeros(size: int, dtype: Any) -> Array:
    """An array that starts on a cache line, so that no vector straddles two."""
    buffer = np.zeros(size + NARROW_LANES, dtype)
    start = -np.int64(buffer.ctypes.data) % 64 // buffer.itemsize
    return buffer[start : start + size]


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.is_float = element == types.float64
        lane = ir.DoubleType() if self.is_float else ir.IntType(element.bitwidth)
        self.vector = ir.VectorType(lane, 512 // element.bitwidth)
        super().__init__(f"Lanes({element})")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any, count: Any = None) -> Any:
    """To the array's element at the offset, as a pointer to `kind`. `count` elements from there on will be touched."""
    array, offset = context.make_array(signature.args[0])(context, builder, arguments[0]), arguments[1]
    if context.enable_boundscheck and count is not None:
        last = builder.add(offset, builder.sub(offset.type(count) if isinstance(count, int) else count, offset.type(1)))
        cgutils.do_boundscheck(context, builder, offset, array.nitems)
        cgutils.do_boundscheck(context, builder, _larger(builder, last, offset), array.nitems)
    return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    single = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), vector.count)(None))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    lanes = _Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, lanes.vector, lanes.vector.count), align=4)

    return lanes(array, types.intp), emit


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """As `load` of floats, but the lanes from `count` on are zero, and their memory is not touched."""
    lanes = _Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wanted, places = arguments[2], ir.VectorType(arguments[2].type, LANES)
        is_wanted = builder.icmp_signed("<", places(list(range(LANES))), _repeated(builder, wanted, places))
        touched = _smaller(builder, wanted, wanted.type(LANES))
        pointer = _pointer(context, builder, signature, arguments, lanes.vector, touched)
        operands = [pointer, cgutils.int32_t(8), is_wanted, lanes.vector(None)]
        kind = ir.FunctionType(lanes.vector, [operand.type for operand in operands])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.masked.load.v8f64.p0"), operands)

    return lanes(array, types.intp, types.intp), emit


@intrinsic
def load_bytes(_: Any, array: Any, offset: Any) -> Any:
    """Sixteen signed bytes, each widened to 32 bits."""
    lanes, narrow = _Lanes(types.int32), ir.VectorType(ir.IntType(8), NARROW_LANES)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(
            builder.load(_pointer(context, builder, signature, arguments, narrow, narrow.count), align=1), lanes.vector
        )

    return lanes(array, types.intp), emit


@intrinsic
def load_pair(_: Any, array: Any, offset: Any) -> Any:
    """Two integers of 32 bits as one of 64, which the optimiser can neither split nor turn into a slow gather."""
    kind = ir.IntType(64)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pair = builder.load(_pointer(context, builder, signature, arguments, kind, 2))
        return builder.asm(ir.FunctionType(kind, [kind]), "", "=r,0", [pair], side_effect=False)

    return types.uint64(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    lanes = _Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments, lanes.vector, lanes.vector.count)
        builder.store(arguments[2], pointer, align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching what `load` will want. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _pointer(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        read_data_to_keep = map(cgutils.int32_t, (0, 3, 1))
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *read_data_to_keep]
        )

    return types.void(array, types.intp), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    element = types.unliteral(value)
    vector = _Lanes(element).vector

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, arguments[0], vector)

    return _Lanes(element)(element), emit


@intrinsic
def any_of(_: Any, value: Any) -> Any:
    """Whether any lane is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = ir.IntType(value.vector.count)
        is_set = builder.bitcast(builder.icmp_signed("!=", arguments[0], value.vector(None)), flags)
        return builder.icmp_unsigned("!=", is_set, flags(0))

    return types.boolean(value), emit


@intrinsic
def if_above(_: Any, value: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    """For floats: `then` in the lanes where the value is above the bound, and `otherwise` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return value(value, value, value, value), emit


def _unary(build: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, value: Any) -> Any:
        return value(value), lambda context, builder, signature, arguments: build(builder, *arguments)

    return apply


def _binary(build: Callable[[Any, Any, Any], Any], *operators: Any, is_float: bool = False) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, arguments: build(builder, *arguments)

    def choose(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if isinstance(a, _Lanes) and a == b and a.is_float == is_float else None

    choose.__annotations__ = {}  # Numba wants the signatures of an overload and its lambda to be equal
    for function in operators:
        overload(function)(choose)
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
without = _binary(lambda builder, a, b: builder.and_(a, builder.not_(b)))
_binary(ir.IRBuilder.and_, operator.and_)
_binary(ir.IRBuilder.or_, operator.or_, operator.ior)
_binary(ir.IRBuilder.xor, operator.xor)
_binary(ir.IRBuilder.fadd, operator.add, operator.iadd, is_float=True)
_binary(ir.IRBuilder.fsub, operator.sub, operator.isub, is_float=True)
_binary(ir.IRBuilder.fmul, operator.mul, is_float=True)
