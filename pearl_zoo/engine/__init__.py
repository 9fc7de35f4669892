"""Runs tensor-only functions fast. It knows no algorithm.

With small networks the time goes to framework overhead, not to arithmetic. So a function is run once under
a tracer (`trace`), the record is pruned (`passes`) and given fixed buffers (`plan`), and each operator becomes a
NumPy call on them (`kernels`). On a GPU it is captured instead (`graph`). `Program` is the door to them all, and
runs the function eagerly when it must.
"""

from pearl_zoo.engine.optimizer import Optimizer
from pearl_zoo.engine.program import Engine, Program

__all__ = ["Engine", "Optimizer", "Program"]
