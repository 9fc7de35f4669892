"""Turns MuJoCo's fatal errors, which would end the process, into exceptions.

MuJoCo's error handler must not return. Ours keeps the message, and jumps back to where its thread entered MuJoCo.
"""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

from pearl_zoo.engine.native.jit import current_jit

_message = ctypes.create_string_buffer(1024)


class MujocoError(Exception):
    """Compiled code cannot build a text, so the exception reads MuJoCo's latest message itself."""

    def __init__(self, *_: object) -> None:
        super().__init__(_message.value.decode(errors="replace"))


class _TryCall(NamedTuple):
    """Calls `function(model, data)`, and returns 1 after an error. Each thread keeps its way back under `key`."""

    key: int

    def write(self, name: str) -> tuple[str, set[str]]:
        text = f"""define i32 @{name}(ptr %function, ptr %model, ptr %data) #0 {{
            %way_back = alloca [128 x i64], align 16
            call i32 @pthread_setspecific(i32 {self.key}, ptr %way_back)
            %status = call i32 @_setjmp(ptr %way_back) returns_twice
            %has_failed = icmp ne i32 %status, 0
            br i1 %has_failed, label %done, label %run
        run:
            call void %function(ptr %model, ptr %data)
            br label %done
        done:
            ret i32 %status
        }}
        """
        return text, {"declare i32 @pthread_setspecific(i32, ptr)", "declare i32 @_setjmp(ptr) returns_twice"}


class _Handler(NamedTuple):
    key: int

    def write(self, name: str) -> tuple[str, set[str]]:
        text = f"""define void @{name}(ptr %text) #0 {{
            %message = inttoptr i64 {ctypes.addressof(_message)} to ptr
            call ptr @strncpy(ptr %message, ptr %text, i64 {len(_message) - 1})
            %way_back = call ptr @pthread_getspecific(i32 {self.key})
            call void @_longjmp(ptr %way_back, i32 1)
            unreachable
        }}
        """
        functions = "ptr @strncpy(ptr, ptr, i64)", "ptr @pthread_getspecific(i32)", "void @_longjmp(ptr, i32)"
        return text, {f"declare {function}" for function in functions}


def error_guard(library: ctypes.CDLL, reset_data: Any) -> Callable[[Any], Any]:
    """Install the handler in this instance of MuJoCo, and return a decorator for functions of a model and its data."""
    key, handler = ctypes.c_uint(), ctypes.c_void_p.in_dll(library, "mju_user_error")
    if code := ctypes.CDLL(None).pthread_key_create(ctypes.byref(key), None):
        raise OSError(code, "pthread_key_create failed")
    entry, handler.value = current_jit().addresses([_TryCall(key.value), _Handler(key.value)])
    try_call = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * 3)(entry)

    def guarded(function: Any) -> Any:
        address = ctypes.cast(function, ctypes.c_void_p).value

        def call(model: int, data: int) -> None:
            if try_call(address, model, data):
                reset_data(model, data)  # which frees what the interrupted call had allocated
                raise MujocoError

        return call

    return guarded
