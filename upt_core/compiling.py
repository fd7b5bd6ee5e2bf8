"""How Numba kernels are compiled and cached, and the processor's instructions that they use.

The cache lies beside the source or, where that is read-only, in the user's cache folder.
`NUMBA_CACHE_DIR` names another place.
"""

import inspect
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic

from upt_core.progress import step

Function = TypeVar("Function", bound=Callable[..., Any])

_njit: Any = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)


class _Announcer(event.Listener):
    """Shows as progress the seconds for which a first run would otherwise be silent."""

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self._shown = ExitStack()  # one is enough, as Numba compiles one kernel at a time

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in self.kernels:
            self._shown.enter_context(step("Compiling for this machine, once"))

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in self.kernels:
            self._shown.close()


_announcer = _Announcer()
event.register("numba:compile", _announcer)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    # Numba watches only the kernel's own file, and would miss a change in what the kernel calls.
    function.__qualname__ += "_" + _version(Path(inspect.getfile(function)).parent)
    compiled = _njit(nogil=True)(function)
    with suppress(RuntimeError):  # neither the package nor the user's cache folder is writable
        compiled.enable_caching()
    _announcer.kernels.add(compiled)
    return cast(Function, compiled)


@cache
def _version(package: Path) -> str:
    """A checksum of this module, and of those beside it or in the package that use it."""
    folders = dict.fromkeys([Path(__file__).parent, package])
    sources = (file.read_bytes() for folder in folders for file in sorted(folder.glob("*.py")))
    compiled = b"".join(source for source in sources if __name__.encode() in source)
    return f"{zlib.crc32(Path(__file__).read_bytes() + compiled):x}"


@kernel
def start_numba() -> None:
    """The first call of any kernel loads much of Numba. This one does no more."""


def allocating(function: Function) -> Function:
    """Compile a function that only kernels call, and that makes arrays or grows lists."""
    return cast(Function, _njit(no_cpython_wrapper=True)(function))


def inner(function: Function) -> Function:
    """Compile a step of a hot loop. It allocates nothing, so it need not count references."""
    return cast(Function, _njit(no_cpython_wrapper=True, forceinline=True, _nrt=False)(function))


def _instruction(definition: Callable[..., Any]) -> Callable[..., int]:
    """Numba passes the definition a first argument of its own, which callers leave out."""
    return cast(Callable[..., int], intrinsic(definition))


@_instruction
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a word, by the processor's own instruction."""
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@_instruction
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of a word's lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(numba.boolean, False))

    return word(word), emit


@_instruction
def highest_bit(_: Any, word: Any) -> Any:
    """The position of a word's highest set bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = builder.ctlz(values[0], context.get_constant(numba.boolean, False))
        return builder.sub(context.get_constant(word, word.bitwidth - 1), zeros)

    return word(word), emit


@_instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Have the processor start loading `array[index]`, which will be read soon."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(data, [builder.zext(values[1], ir.IntType(64))])
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, near, as data

    return numba.void(array, index), emit
