"""With CuPy, and no need of a GPU: NVRTC compiles each kernel for the very arguments that jobs pass it."""

import importlib
import inspect
import pkgutil
from unittest import mock

import numpy as np
import pytest
from simulated import arrays, simulated_gpu
from tables import coded, linked_normals

import infoscape as isc

cupy = pytest.importorskip("cupy")
threads = pytest.importorskip("simulated.threads")


@pytest.fixture(scope="module")
def launches():
    rng = np.random.default_rng(0)
    with simulated_gpu(), pytest.MonkeyPatch.context() as patch:
        for levels, slots in [(3, 4096), (3, 0), (150, 4096), (150, 0)]:
            patch.setattr("infoscape.kernels.cuda.cells.MOST_SHARED_SLOTS", slots)
            table = np.column_stack([np.arange(900) % levels, coded(rng, 900, [2, 2])])
            isc.landscape(table, 3, categorical=True, device="cuda")
        isc.scan(linked_normals(rng, 50, 4), "o_information", 3, estimator="copula", device="cuda")
    # Columns with over 32,767 levels are too long to simulate.
    widest = np.dtype(np.int32), 2, True
    seen = set(threads.launched)
    return seen | {(name, (widest, *types[1:])) for name, types in seen if name[1] == "count_cells"}


def real_kernels():
    package = importlib.import_module("infoscape.kernels.cuda")
    modules = [importlib.import_module(f"{package.__name__}.{m.name}") for m in pkgutil.iter_modules(package.__path__)]
    things = [thing for module in modules for thing in (*vars(module).values(), *getattr(module, "_KERNELS", ()))]
    kernels = [thing for thing in things if type(thing).__name__ == "_JitRawKernel" and not thing._device]
    return {threads.name_of(kernel._func): kernel for kernel in kernels}


def transpiled(kernel, types, is_small=True):
    """As CuPy does at a launch. An array of over 2 GB has another type."""
    from cupyx.jit import _compile, _cuda_types

    types = [
        _cuda_types.Scalar(dtype) if ndim is None else _cuda_types.CArray(dtype, ndim, is_contiguous, is_small)
        for dtype, ndim, is_contiguous in types
    ]
    with mock.patch.multiple(cupy._core, _get_warpsize=lambda: 32, _full_mask=lambda: 2**32 - 1):  # they ask the card
        return _compile.transpile(kernel._func, ['extern "C"', "__global__"], kernel._mode, types, _cuda_types.void)


@pytest.mark.parametrize(("architecture", "is_small"), [("90", True), ("90", False), ("75", True)])
def test_every_kernel_compiles(launches, architecture, is_small, monkeypatch):
    from cupy.cuda import compiler

    monkeypatch.setattr(compiler, "_get_arch_for_options_for_nvrtc", lambda _: (f"-arch=sm_{architecture}", "cubin"))
    kernels = real_kernels()
    assert {name for name, _ in launches} == set(kernels)
    for name, types in launches:
        result = transpiled(kernels[name], types, is_small)
        source = "".join(f"#include <{header}>\n" for header in cupy._core.core._cupy_header_list)
        options = cupy._core.core.assemble_cupy_compiler_options(result.options)
        if hasattr(cupy._core.core, "add_cupy_include_dirs"):  # from CuPy 14.3
            options = cupy._core.core.add_cupy_include_dirs(cupy._core.core.add_runtime_include_dirs(options))
        binary, _ = compiler.compile_using_nvrtc(source + result.code, options, architecture)
        assert result.func_name.encode() in binary


def test_the_stand_in_offers_nothing_that_cupy_lacks():
    assert all(isinstance(getattr(cupy, name), cupy.ufunc) for name in arrays.UFUNCS)
    for owner, offered in [(cupy, arrays.FUNCTIONS), (cupy.ndarray, arrays.METHODS)]:
        for name, keywords in offered.items():
            function = getattr(owner, name)
            assert all(key in (inspect.getdoc(function) or "") for key in keywords)
