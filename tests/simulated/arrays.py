"""Arrays as strict as CuPy's: no implicit conversion, no mixing with NumPy's, and only what CuPy is known to have."""

from types import SimpleNamespace

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

# With the keywords that they may be given. A test compares these with CuPy's own.
FUNCTIONS = {
    **dict.fromkeys(("append", "count_nonzero", "einsum", "flatnonzero", "partition", "vstack", "where"), ()),
    "zeros_like": (),
}
METHODS = {"any": (), "astype": (), "max": ("axis", "keepdims"), "min": (), "sum": (), "view": ()}
UFUNCS = {
    *("absolute", "add", "bitwise_and", "cbrt", "copysign", "divide", "equal", "exp", "greater", "greater_equal"),
    *("isnan", "less", "less_equal", "maximum", "multiply", "negative", "right_shift", "rint", "sqrt", "subtract"),
}


class DeviceArray(NDArrayOperatorsMixin):
    def __init__(self, data):
        self.memory = np.asarray(data)
        assert self.memory.dtype.kind in "biuf", self.memory.dtype
        self.shape, self.size, self.ndim = self.memory.shape, self.memory.size, self.memory.ndim

    def get(self):
        return self.memory.copy(order="C")

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __reduce__(self):
        raise TypeError("An array on the card must not be sent to another process.")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        assert (ufunc.__name__ in UFUNCS, method) == (True, "__call__"), f"{ufunc.__name__}.{method}"
        assert set(options) <= {"out"}, options
        inputs = [each[()] if isinstance(each, np.ndarray) and not each.ndim else each for each in inputs]
        with np.errstate(all="ignore"):
            return DeviceArray(ufunc(*_memory(inputs), **{key: _memory(value) for key, value in options.items()}))

    def __array_function__(self, function, types, arguments, options):
        assert set(options) <= set(FUNCTIONS[function.__name__]), options
        return DeviceArray(function(*_memory(arguments), **options))

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)

        def method(*arguments, **options):
            assert set(options) <= set(METHODS[name]), options
            return DeviceArray(getattr(self.memory, name)(*arguments, **options))

        return method

    def __getitem__(self, index):
        return DeviceArray(self.memory[_memory(index, takes_numpy=True)])

    def __setitem__(self, index, value):
        self.memory[_memory(index, takes_numpy=True)] = _memory(value)

    def __len__(self):
        return len(self.memory)

    def __iter__(self):
        return (self[index] for index in range(len(self)))

    def __bool__(self):
        return bool(self.memory)

    def __int__(self):
        return int(self.memory)

    def __float__(self):
        return float(self.memory)


def _memory(value, takes_numpy=False):
    if isinstance(value, list | tuple):
        return type(value)(_memory(each, takes_numpy) for each in value)
    if isinstance(value, np.ndarray) and not takes_numpy:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return value.memory if isinstance(value, DeviceArray) else value


def garbage(shape, dtype=float):
    """Huge as an index or a count, and NaN as a float."""
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max // 3, dtype)


def _asarray(array, dtype=None, order=None):
    return array if isinstance(array, DeviceArray) else DeviceArray(np.array(array, dtype, order=order))


_UFUNC_SOURCES = {"out0 = __popcll(in0)": lambda bits: np.int32(int(bits).bit_count())}

cupy = SimpleNamespace(
    asarray=_asarray,
    empty=lambda shape, dtype=float: DeviceArray(garbage(shape, dtype)),
    zeros=lambda shape, dtype=float: DeviceArray(np.zeros(shape, dtype)),
    sqrt=np.sqrt,
    log2=np.log2,
    get_default_memory_pool=lambda: SimpleNamespace(free_bytes=lambda: 0),
    cuda=SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=lambda: 1, memGetInfo=lambda: (2**33, 2**33))),
    _core=SimpleNamespace(create_ufunc=lambda name, types, source: _UFUNC_SOURCES[source]),
)
