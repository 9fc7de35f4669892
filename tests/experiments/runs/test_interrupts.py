import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from pearl_zoo.experiments.runs.interrupts import StopSignals


def test_the_first_ctrl_c_is_noted_and_the_second_interrupts():
    with StopSignals() as signals:
        signal.raise_signal(signal.SIGINT)
        assert signals.received == signal.SIGINT
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_another_thread_leaves_the_handlers_alone():
    def handler_inside():
        with StopSignals():
            return signal.getsignal(signal.SIGTERM)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(handler_inside).result() == signal.getsignal(signal.SIGTERM)
