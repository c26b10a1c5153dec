"""From a Python function to machine code that needs nothing of numba to run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "nnan", "ninf"},
    "_nrt": False,  # no reference counts, which would need numba's runtime
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


@cache
def _jitted(function: FunctionType) -> Any:
    """The function under numba, calling jitted copies of the plain functions that it names."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(scope.get(name), FunctionType):
            scope[name] = _jitted(scope[name])
    copy = FunctionType(function.__code__, scope, function.__name__)
    return numba.njit(copy, **_OPTIONS)


def _entry_point(function: FunctionType, kinds: tuple[Any, ...]) -> Any:
    """A C function that unpacks a block of 8-byte slots into the kernel's arguments."""
    arguments, slot = [], 0
    for kind in kinds:
        if kind in ("integers", "floats"):
            arguments.append(f"{kind}[{slot}]")
        else:
            dtype, dimensions = kind
            shape = "".join(f"integers[{slot + 1 + axis}], " for axis in range(dimensions))
            arguments.append(f"carray(addresses[{slot}], ({shape}), np.{dtype.type.__name__})")
            slot += dimensions
        slot += 1
    call = f"kernel({', '.join(arguments)})"
    body = f"return {call}" if function.__annotations__.get("return") else f"{call}; return 0.0"
    scope = {"kernel": _jitted(function), "carray": numba.carray, "np": np}
    exec(f"def entry(addresses, integers, floats): {body}", scope)
    views = [numba.types.CPointer(slot) for slot in (numba.types.voidptr, numba.int64, numba.float64)]
    return numba.cfunc(numba.float64(*views))(scope["entry"])


@contextmanager
def _unoptimised() -> Iterator[None]:
    """numba would optimise a helper again inside each caller, so that is left to one pass at the end.

    A user's debugging switches are meant for their own code, and are set aside too.
    """
    config = vars(numba.config)
    wanted = {"OPT": type(config["OPT"])(0), "DISABLE_JIT": False, "BOUNDSCHECK": None}
    with global_compiler_lock:
        cpu_target.target_context.refresh()  # made now, it keeps the user's settings for their own functions
        before = {name: config[name] for name in wanted}
        config.update(wanted)
        try:
            yield
        finally:
            config.update(before)


@_unoptimised()
def compile_kernel(function: FunctionType, kinds: tuple[Any, ...], symbol: str, machine: Any) -> bytes:
    """Object code that exports the kernel as ``symbol``."""
    entry = _entry_point(function, kinds)
    module = llvm.parse_assembly(entry.inspect_llvm())
    # The entry point's arrays own no memory, so there is never any to free.
    module.link_in(llvm.parse_assembly("define void @NRT_MemInfo_call_dtor(ptr %owner) { ret void }"))
    # With everything else private, LLVM sees that no error can arise and drops numba's reporting of one.
    for item in (*module.functions, *module.global_variables):
        if item.name == entry.native_name:
            item.name = symbol
        elif not item.is_declaration:
            item.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    # Only now is every kernel known to return success, which its caller has yet to learn.
    cleanup = llvm.create_new_module_pass_manager()
    cleanup.add_ipsccp_pass()
    cleanup.add_simplify_cfg_pass()
    cleanup.add_global_dead_code_eliminate_pass()
    cleanup.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    needs = [f.name for f in module.functions if f.is_declaration and f.name.startswith(("numba", "NRT"))]
    if needs:
        raise TypeError(f"kernel {function.__name__} may raise or allocate: it needs {', '.join(needs)}")
    return machine.emit_object(module)
