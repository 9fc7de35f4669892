"""Compiles kernels with llvmlite. Each is compiled once in a process, and none is ever read from disk."""

import functools
import os
import threading
from collections.abc import Iterable
from typing import Any, Protocol

from pearl_zoo.engine.native.assembly import Processor
from pearl_zoo.errors import UsageError

_LEVEL_VARIABLE = "PEARL_ZOO_VECTORS"
# For each level on x86: the feature that it needs, and LLVM's name for the plainest processor that has it.
_X86_LEVELS = {"avx512": ("avx512vl", "x86-64-v4"), "avx2": ("avx2", "x86-64-v3"), "sse": ("sse2", "x86-64")}
_ATTRIBUTES = 'attributes #0 = { nounwind "min-legal-vector-width"="512" "prefer-vector-width"="512" }\n'


class Kernel(Protocol):
    """Describes a function. Equal descriptions of one class give the same code."""

    def write(self, name: str) -> tuple[str, set[str]]:
        """Return its LLVM IR, and the declarations that this needs."""


class Jit:
    """The machine code for one processor. It lives as long as the process."""

    def __init__(self, llvm: Any, processor: Processor) -> None:
        self.processor = processor
        self._llvm = llvm
        self._context = llvm.create_context()  # apart from that of Numba, which also uses llvmlite
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly("", self._context), self._machine())
        self._addresses: dict[tuple[type, Kernel], int] = {}
        self._lock = threading.Lock()

    def addresses(self, kernels: list[Kernel]) -> list[int]:
        keys = [(type(kernel), kernel) for kernel in kernels]
        with self._lock:
            missing = [key for key in dict.fromkeys(keys) if key not in self._addresses]
            if missing:
                self._llvm.check_jit_execution()  # a process can give up the right at any time
                names = {f"pearl_zoo_{len(self._addresses) + at}": key for at, key in enumerate(missing)}
                self._engine.add_module(self._module(source_of((name, key[1]) for name, key in names.items())))
                self._engine.finalize_object()
                self._addresses.update({key: self._engine.get_function_address(name) for name, key in names.items()})
            return [self._addresses[key] for key in keys]

    def assembly(self, source: str) -> str:
        with self._lock:
            return self._machine().emit_assembly(self._module(source))

    def _machine(self) -> Any:
        target = self._llvm.Target.from_triple(self._llvm.get_process_triple())
        return target.create_target_machine(self.processor.name, self.processor.features, opt=2, jit=True)

    def _module(self, source: str) -> Any:
        module = self._llvm.parse_assembly(source, self._context)
        module.triple = self._llvm.get_process_triple()
        module.verify()
        return module


def source_of(kernels: Iterable[tuple[str, Kernel]]) -> str:
    written = [kernel.write(name) for name, kernel in kernels]
    declarations = sorted({line for _, lines in written for line in lines})
    return "\n".join([*(text for text, _ in written), *declarations, _ATTRIBUTES])


def current_jit() -> Jit:
    return _jit(os.environ.get(_LEVEL_VARIABLE) or None)


@functools.cache
def _jit(level: str | None) -> Jit:
    import llvmlite.binding as llvm  # it is large, and missing on some platforms

    if level is not None and level not in _X86_LEVELS:
        raise UsageError(f"{_LEVEL_VARIABLE} is {level!r}. Set it to one of {', '.join(_X86_LEVELS)}, or unset it.")
    llvm.check_jit_execution()  # raises where memory may not be made executable, as under SELinux
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features()
    name, flags = llvm.get_host_cpu_name(), features.flatten()
    offered = [known for known, (feature, _) in _X86_LEVELS.items() if features.get(feature)]
    if not offered:  # such as ARM, with NEON
        return Jit(llvm, Processor(name, flags, lanes=4, registers=32, has_masks=False))
    if level in offered[1:]:
        name, flags = _X86_LEVELS[level][1], ""
    else:
        level = offered[0]
    lanes = {"avx512": 16, "avx2": 8, "sse": 4}[level]
    return Jit(llvm, Processor(name, flags, lanes, registers=32 if lanes == 16 else 16, has_masks=lanes == 16))
