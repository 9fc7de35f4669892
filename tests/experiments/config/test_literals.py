import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.config.literals import parse_expression, parse_pairs

LITERALS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=8),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=4), values, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e-4", 0.0001),
        ("-1", -1),
        ("False", False),
        ("lin_3e-4", "lin_3e-4"),
        ("'lin_3e-4'", "lin_3e-4"),
        ("'12'", "12"),
        ("C:\\maps\\#1: a.xml", "C:\\maps\\#1: a.xml"),
        ("[1,episode]", [1, "episode"]),
        ("(1,'episode')", [1, "episode"]),
        ("{net_arch: [8, 8]}", {"net_arch": [8, 8]}),
        ("{'norm_obs':True}", {"norm_obs": True}),
        ("[dict(pi=[8])]", [{"pi": [8]}]),
        ("dict(a=dict(b=-2), fn=th.nn.ReLU, c=false)", {"a": {"b": -2}, "fn": "th.nn.ReLU", "c": False}),
    ],
)
def test_pairs(text, expected):
    assert parse_pairs([f"key:{text}"]) == {"key": expected}


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (["gamma"], "key:value"),
        (["gamma=0.9"], "key:value"),
        (["gamma:", "0.9"], "key:value"),
        (["gamma:0,9"], "gamma.*point"),
        (["a:1", "a:2"], "twice"),
        (["a:[1,"], "^a: "),
        (["a:dict(b=1"], "brackets"),
        (["a:{b:1}"], "space after"),
    ],
)
def test_bad_pairs(pairs, message):
    with pytest.raises(UsageError, match=message):
        parse_pairs(pairs)


@pytest.mark.parametrize(
    "code",
    [
        "open('ran', 'w')",
        "dict(a=open('ran', 'w').name)",
        "dict(**other)",
        "{**other}",
        "dict([(1, 2)])",
        "[64] * 2",
        "lambda p: p",
        "f'{a}'",
    ],
)
def test_code_is_refused_and_not_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="never executed"):
        parse_expression(code)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 30 + "]" * 30, "limit of 20"),
        ("a." * 900 + "a", "limit of 20"),
        ("1," * 2000, "limit of 2,000"),
        ("{'a': 1, 'a': 2}", "twice"),
    ],
    ids=["brackets", "dots", "length", "duplicate"],
)
def test_limits(text, message):
    with pytest.raises(UsageError, match=message):
        parse_expression(text)


@settings(derandomize=True, deadline=None)
@given(LITERALS)
def test_python_literals_read_back_the_same(value):
    assert parse_expression(repr(value)) == value
