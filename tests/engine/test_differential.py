"""Generated ways to keep, read and change Python state. Each call gives eager's result, or eager's error."""

import itertools
import random
import sys
import types
import warnings

import numpy as np
import pytest

from pearl_zoo.engine import Engine
from pearl_zoo.errors import PearlWarning

ROWS = np.arange(1, 4, dtype=np.float32)
PRELUDE = """
import argparse, array, collections, contextvars, copy, ctypes, dataclasses, enum, functools, itertools, math
import operator, os, pickle, sys, threading, types, typing, weakref
import numpy as np, torch
from torch import nn

class Plain:
    def __init__(self, k): self.k = k
    def get_k(self): return self.k
    def __getitem__(self, _): return self.k
    @property
    def same(self): return self.k
class Slots:
    __slots__ = ("k",)
    def __init__(self, k): self.k = k
@dataclasses.dataclass
class Data:
    k: object
@dataclasses.dataclass(frozen=True)
class Frozen:
    k: object
class Pair(typing.NamedTuple):
    k: object
class Number(float): pass
class Mode(enum.Enum):
    ONE = 1.0
    TWO = 2.0
Level = enum.IntEnum("Level", "ONE TWO")
def on(owner, k):
    owner.k = k
    return owner
def on_class(k): return type("Base", (), {"k": k})
def child_of(k):
    class Child(on_class(k)):
        k = None
        def parents(self): return super().k
        def parents_by_name(self): return super(Child, self).k
        def parents_later(self):
            parent = super()
            return parent.k
    return Child()
def closure(k):
    def get(): return k
    return get
def with_default(k): return lambda k=k: k
def memo(k, size):
    source = [k]
    function = functools.lru_cache(size)(lambda: source[0])
    function.source = source
    return function
def refill(function, k):
    function.source[0] = k
    function.cache_clear()
    function()
def same(x): return x
def matched(x):
    match x:
        case object(k=k): return k
def caught(x):
    try: return x.missing
    except AttributeError: return x.k
alias, NAME = getattr, "k"
"""

# A holder is how to make it around `{0}`, how to read the value out of `{0}`, and how to put `{1}` into `{0}`.
# Readers that begin with "!" may run eagerly. All others are ordinary Python, and must stay compiled.
ATTRIBUTE = [
    *("{0}.k", "same({0}).k", "getattr({0}, 'k')", "getattr({0}, NAME + '')", "(None or {0}).k", "[{0}][0].k"),
    *("[each.k for each in ({0},)][0]", "(lambda x: x.k)({0})", "Frozen({0}).k.k", "next(iter([{0}])).k"),
    *("!operator.attrgetter('k')({0})", "!alias({0}, 'k')", "!matched({0})", "!caught({0})"),
    *("getattr(same({0}), 'k', None)", "!getattr(same({0}), NAME + '')", "!next(map(getattr, [{0}], ['k']))"),
]
INSTANCE = [*ATTRIBUTE, "!{0}.__getattribute__('k')", "!object.__getattribute__({0}, 'k')"]
WITH_DICT = [*INSTANCE, "vars({0})['k']", "{0}.__dict__['k']", "!copy.copy({0}).k"]
ITEM = ["{0}[0]", "{0}[len('')]", "same({0})[0]", "operator.itemgetter(0)({0})", "[*{0}][0]", "next(iter({0}))"]
KEY = ["{0}['k']", "{0}[NAME]", "{0}.get('k')", "[*{0}.values()][0]", "dict({0})['k']", "(lambda k: k)(**{0})"]
SET_K, SET_KEY, SET_ITEM = "{0}.k = {1}", "{0}['k'] = {1}", "{0}[0] = {1}"


def eagerly(readers):
    return ["!" + reader.lstrip("!") for reader in readers]


HOLDERS = [
    ("Plain({0})", [*WITH_DICT, "{0}.get_k()", "{0}.same", "{0}[0]", "same({0}).same"], SET_K),
    ("Plain({0})", ["{0}.k", "{0}.same"], "{0}.__dict__ = dict(k={1})"),
    ("Slots({0})", INSTANCE, SET_K),
    ("Data({0})", [*WITH_DICT, "!dataclasses.replace({0}).k"], SET_K),
    ("types.SimpleNamespace(k={0})", WITH_DICT, SET_K),
    ("argparse.Namespace(k={0})", WITH_DICT, SET_K),
    ("on(nn.Identity(), {0})", ATTRIBUTE, SET_K),
    ("on(Number(), {0})", ATTRIBUTE, SET_K),
    ("on(lambda: 0, {0})", ATTRIBUTE, SET_K),
    ("on(torch.ones(1), {0})", ATTRIBUTE, SET_K),
    ("on(types.ModuleType('config'), {0})", [*ATTRIBUTE[:3], *eagerly(ATTRIBUTE[3:])], SET_K),
    ("on(threading.local(), {0})", eagerly(ATTRIBUTE), SET_K),
    ("on_class({0})", [*ATTRIBUTE, "{0}().k", "(lambda x: x.k)({0}())", "vars({0})['k']"], SET_K),
    ("on_class({0})()", [*INSTANCE, "type({0}).k", "{0}.__class__.k"], "type({0}).k = {1}"),
    ("on_class({0})()", ATTRIBUTE, "{0}.__class__ = on_class({1})"),
    ("on_class({0})()", ATTRIBUTE, SET_K),
    (
        "child_of({0})",
        ["{0}.parents()", "{0}.parents_by_name()", "{0}.parents_later()"],
        "type({0}).__base__.k = {1}",
    ),
    ("[{0}]", ITEM, SET_ITEM),
    ("collections.deque([{0}])", ITEM, SET_ITEM),
    ("collections.UserList([{0}])", eagerly(ITEM), SET_ITEM),
    ("np.array([{0}, None], object)", ["!{0}[0]"], SET_ITEM),
    ("dict(k={0})", KEY, SET_KEY),
    ("collections.OrderedDict(k={0})", KEY, SET_KEY),
    ("collections.defaultdict(list, k={0})", KEY, SET_KEY),
    ("collections.UserDict(k={0})", eagerly(KEY), SET_KEY),
    ("collections.ChainMap(dict(), dict(k={0}))", eagerly(KEY), "{0}.maps[1]['k'] = {1}"),
    ("(lambda d: (d, types.MappingProxyType(d)))(dict(k={0}))", ["!{0}[1]['k']"], "{0}[0]['k'] = {1}"),
    ("(lambda d: (d, d.values()))(dict(k={0}))", ["![*{0}[1]][0]"], "{0}[0]['k'] = {1}"),
    ("(lambda x: (x, weakref.ref(x)))(Plain({0}))", ["{0}[1]().k"], "{0}[0].k = {1}"),
    ("(lambda x: (x, weakref.proxy(x)))(Plain({0}))", ["!{0}[1].k"], "{0}[0].k = {1}"),
    ("[Pair({0})]", ["{0}[0].k", "{0}[0][0]"], "{0}[0] = Pair({1})"),
    ("closure({0})", ["{0}()", "!{0}.__closure__[0].cell_contents"], "{0}.__closure__[0].cell_contents = {1}"),
    ("with_default({0})", ["{0}()"], "{0}.__defaults__ = ({1},)"),
    ("functools.partial(same, x={0})", ["{0}()"], "{0}.keywords['x'] = {1}"),
    ("memo({0}, None)", ["{0}()"], "refill({0}, {1})"),
    ("memo({0}, 8)", ["{0}()"], "refill({0}, {1})"),
    ("contextvars.ContextVar('k', default={0})", ["!{0}.get()"], "{0}.set({1})"),
]
NUMBER_HOLDERS = [
    ("Data({0})", ["!dataclasses.astuple({0})[0]", "!dataclasses.asdict({0})['k']", "!copy.deepcopy({0}).k"], SET_K),
    ("Data({0})", ["!float('{{0.k}}'.format({0}))", "!pickle.loads(pickle.dumps({0})).k"], SET_K),
    ("Data({0})", ["float('{{}}'.format({0}.k))", "({0} == Data(1.0))", "float({0}.k)"], SET_K),
    ("types.SimpleNamespace(k={0})", ["({0} == types.SimpleNamespace(k=1.0))"], SET_K),
    ("[Mode({0})]", ["{0}[0].value", "({0}[0] is Mode.ONE)"], "{0}[0] = Mode(1 + {1} % 2)"),
    ("[Level({0})]", ["({0}[0] is Level.ONE)"], "{0}[0] = Level(1 + {1} % 2)"),
    ("Plain({0})", ["getattr(same({0}), 'j', 1.0)", "hasattr([{0}][0], 'j')", "getattr({0}, 'j', 1.0)"], "{0}.j = {1}"),
    ("ctypes.c_double({0})", ["!{0}.value"], "{0}.value = {1}"),
    ("array.array('d', [{0}])", eagerly(ITEM), SET_ITEM),
    ("bytearray([int({0})])", eagerly(ITEM), "{0}[0] = int({1})"),
    ("np.array([{0}])", ["float({0}[0])", "float(np.sqrt({0}).sum())", "torch.tensor({0}).float()"], SET_ITEM),
    ("torch.tensor([{0}])", ["{0}", "{0}[0]", "!{0}.item()", "!torch.FloatTensor([{0}[0]])"], SET_ITEM),
    ("set([{0}])", ["max({0})", "(1.0 in {0})"], "{0}.clear(); {0}.add({1})"),
    ("(lambda: 1.0)", ["{0}()"], "{0}.__code__ = eval('lambda: {1}').__code__"),
    ("itertools.count({0})", ["!next({0})"], "next({0})"),
    ("(k for k in itertools.count({0}))", ["!next({0})"], "next({0})"),
]
ROOTS = [  # how the function gets at the outermost holder
    "def function(rows): return rows * {read}",
    "def function(rows):\n    from generated import STATE\n    return rows * {read}",
    "def function(rows, STATE=STATE): return rows * {read}",
    "def make(STATE): return lambda rows: rows * {read}\nfunction = make(STATE)",
    "class Layer(nn.Module):\n    def forward(self, rows):\n"
    "        STATE = self.state[0]\n        return rows * {read}\n"
    "function = Layer(); function.state = [STATE]",
]


def outcomes(layers, root, monkeypatch, *, eager):
    """`layers` are holders, each with one of its readers, from the outermost to the one that holds the number."""
    module = types.ModuleType("generated")
    monkeypatch.setitem(sys.modules, "generated", module)
    exec(COMPILED_PRELUDE, vars(module))

    def built(start, value):
        for make, _, _ in reversed(layers[start:]):
            value = make.format(value)
        return value

    paths = list(itertools.accumulate(layers, lambda inner, layer: layer[1].lstrip("!").format(inner), initial="STATE"))
    exec(f"STATE = {built(0, 1.0)}\n" + root.format(read=paths[-1]), vars(module))
    compiled, results = Engine(eager=eager).compile(module.function), []
    # The innermost place changes twice, as a number that has changed becomes an input. Then each outer one does.
    for value, at in enumerate([None, len(layers) - 1, *reversed(range(len(layers)))], 1):
        try:
            if at is not None:
                inner = built(at + 1, float(value if at == len(layers) - 1 else 2))
                exec(layers[at][2].format(paths[at], inner), vars(module))
            results.append(compiled(ROWS).tolist())
        except Exception as error:
            results.append(type(error))
    return results, compiled.path, paths[-1]


COMPILED_PRELUDE = compile(PRELUDE, "generated.py", "exec")


def check(cases, monkeypatch):
    wrong, slow = [], []
    for layers, root in cases:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PearlWarning)
            ours, path, read = outcomes(layers, root, monkeypatch, eager=False)
            expected, *_ = outcomes(layers, root, monkeypatch, eager=True)
        case = f"{read} of {[layer[0] for layer in layers]}: {path}"
        if ours != expected:
            wrong.append(f"{case}: {ours} != {expected}")
        if len(layers) == 1 and not layers[0][1].startswith("!") and "native" not in path.rpartition(";")[2]:
            slow.append(case)
    assert not wrong, "\n".join(wrong)
    assert not slow, "\n".join(slow)


def generated(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        holders = [*rng.choices(HOLDERS, k=rng.randint(1, 2)), rng.choice(HOLDERS + NUMBER_HOLDERS)]
        # Mostly readers that compile, since one that does not makes the rest of the case trivial.
        weights = [[0.15 if reader.startswith("!") else 1 for reader in readers] for _, readers, _ in holders]
        layers = [(h[0], *rng.choices(h[1], w), h[2]) for h, w in zip(holders, weights, strict=True)]
        yield layers, rng.choice(ROOTS)


def singles():
    layers = [(make, reader, write) for make, readers, write in HOLDERS + NUMBER_HOLDERS for reader in readers]
    return [([layer], root) for layer, root in zip(layers, itertools.cycle(ROOTS))]


def test_each_way_to_read_state(monkeypatch):
    check(singles(), monkeypatch)


def test_nested_state(monkeypatch):
    check(generated(0, 60), monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 5))
def test_much_nested_state(seed, monkeypatch):
    check(generated(seed, 500), monkeypatch)
