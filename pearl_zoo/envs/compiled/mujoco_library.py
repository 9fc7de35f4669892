"""The C functions of the installed `mujoco` package. Each takes the addresses of an `mjModel` and an `mjData`."""

import contextlib
import ctypes
import os
import sys
from pathlib import Path
from typing import Any

from pearl_zoo.envs.compiled.mujoco_errors import error_guard
from pearl_zoo.errors import import_extra

mujoco = import_extra("mujoco", "mujoco")


def _own_instance() -> ctypes.CDLL | None:
    """On Linux, load a second instance of the wheel's library, which has global variables of its own.

    MuJoCo's Python package turns on a profiler for the whole process, whose clock readings take a sixth of a step's
    time. Turning it off in the first instance would change it for the user's own models too. The same holds
    for the error handler.
    """
    file = next(Path(str(mujoco.__file__)).parent.glob("libmujoco.so*"), None)
    if file is None or not hasattr(os, "memfd_create"):
        return None
    copy = Path(f"/proc/self/fd/{os.memfd_create(file.name)}")  # stays open, as the loader remembers it by name
    copy.write_bytes(file.read_bytes())
    return ctypes.CDLL(str(copy))


_own = _own_instance()
# Outside Windows, a library's functions can be found through any module that links to it.
_library = _own or ctypes.CDLL("mujoco.dll" if sys.platform == "win32" else mujoco._functions.__file__)  # noqa: SLF001


def _c_function(name: str, *more: Any) -> Any:
    return ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_size_t, *more)((name, _library))


mj_step, mj_forward, mj_reset_data = map(_c_function, ("mj_step", "mj_forward", "mj_resetData"))
mj_contact_forces = _c_function("mj_rnePostConstraint")
mj_get_state, mj_set_state = (_c_function(f"mj_{verb}State", ctypes.c_void_p, ctypes.c_int) for verb in ("get", "set"))
if _own is not None:
    with contextlib.suppress(ImportError, OSError, ValueError):  # without llvmlite, or MuJoCo's hook for errors
        _guarded = error_guard(_own, mj_reset_data)
        mj_step, mj_forward, mj_contact_forces = map(_guarded, (mj_step, mj_forward, mj_contact_forces))
