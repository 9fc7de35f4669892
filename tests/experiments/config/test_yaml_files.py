import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_zoo.errors import NotFoundError, UsageError
from pearl_zoo.experiments.config.yaml_files import MAX_BYTES, dump_yaml, parse_yaml, read_yaml

TRICKY_TEXT = ["1e-4", "None", "0,5", "no", "010", "1_0", "<<", "", "1:30", "2020-01-01", "a\x85b", "="]
TEXT = st.text(max_size=12) | st.sampled_from(TRICKY_TEXT)
PLAIN_DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(TEXT | st.integers(), values, max_size=3),
    max_leaves=10,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e-4", 0.0001),
        ("1E6", 1_000_000.0),
        ("!!float 1e5", 100_000.0),
        ("!!float 3", 3.0),
        ("1_000_000", 1_000_000),
        ("-.5", -0.5),
        ("010", 10),
        ("True", True),
        ("no", False),
        ("None", None),
        ("lin_3e-4", "lin_3e-4"),
        ("1:30", "1:30"),
        ("2024-01-02", "2024-01-02"),
        ("'1e-4'", "1e-4"),
        ("!!str 12", "12"),
        ("'0,5'", "0,5"),
        ("[64,64]", [64, 64]),
        ("{on: 1, 2: x}", {"on": 1, 2: "x"}),
    ],
)
def test_values_mean_what_people_expect(text, expected):
    value = parse_yaml(f"key: {text}", "test")["key"]
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_line_ends(tmp_path, encoding, newline):
    text = ("\ufeff" if encoding == "utf-16-be" else "") + "# réglé\nEnv-v0:\n  name: café\n"
    path = tmp_path / "a.yml"
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    assert read_yaml(path) == {"Env-v0": {"name": "café"}}


def test_merges_prefer_own_keys_then_earlier_parents_and_copy():
    data = parse_yaml("a: &a {x: 1, y: [1]}\nb: &b {x: 2, y: 2, z: 2}\nc:\n  z: 3\n  <<: [*a, *b]\n", "test")
    assert data["c"] == {"x": 1, "y": [1], "z": 3}
    assert data["c"]["y"] is not data["a"]["y"]


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        (b"a:\n\tgamma: 1", ["line 2", "gamma", "tab", "spaces"]),
        (b"a:\n  gamma: 1\n  gamma: 2", ["line 3", "'gamma' appears twice"]),
        (b"a:\n  gamma: 0,99", ["line 2", "gamma", "0.99"]),
        ("a:\r\n  gamma: 0,99".encode("utf-16"), ["line 2", "gamma", "0.99"]),
        (b"n_timesteps: 1,000,000", ["n_timesteps", "1_000_000"]),
        (b"a: {gamma: 0,99}", ["gamma", "with a point"]),
        (b"a: {gamma:0.9}", ["gamma", "space after"]),
        ("a:\n  b:\u00a01\n  c: 2".encode(), ["line 3", "no-break space"]),
        (b"a: !!float abc", ["'abc'", "!!float"]),
        (b"a: !!python/object/apply:os.getcwd []", ["python/object/apply", "plain data"]),
        (b"a: *missing", ["undefined alias"]),
        (b"a: {<<: 1}", ["line 1", "mappings for merging"]),
        (b"[1]: 2", ["a key must be a name"]),
        (b"a: 1\n---\na: 2", ["single document"]),
        (b'a: "\\UFFFFFFFF"', ["not valid YAML"]),
        ("a: café\n".encode("latin-1"), ["Save it as UTF-8"]),
        (b"a: &a [*a]", ["limit of 20"]),
        pytest.param(b"[" * 100_000, ["limit of 20"], id="deep"),
        pytest.param(b"#" * (MAX_BYTES + 1), ["256 KiB"], id="large"),
    ],
)
def test_refusals_name_the_file_the_place_and_the_fix(tmp_path, content, parts):
    path = tmp_path / "mine.yml"
    path.write_bytes(content)
    with pytest.raises(UsageError, match=r"mine\.yml") as caught:
        read_yaml(path)
    assert [part for part in parts if part not in str(caught.value)] == []


def test_aliases_cannot_expand_without_bound():
    lines = ["a0: &a0 [1]"] + [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 15)]
    with pytest.raises(UsageError, match="limit of 100,000"):
        parse_yaml("\n".join(lines), "test")


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(NotFoundError, match=r"absent\.yml"):
        read_yaml(tmp_path / "absent.yml")
    with pytest.raises(UsageError, match="cannot be read"):
        read_yaml(tmp_path)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(PLAIN_DATA)
def test_what_is_dumped_reads_back_the_same(data):
    assert repr(parse_yaml(dump_yaml({"key": data}).encode(), "test")) == repr({"key": data})


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.binary(max_size=40) | st.text(" \t\n:-,[]{}&*!<>|'\"#%?\\a1e._", max_size=40))
def test_any_input_gives_writable_data_or_our_error(content):
    with contextlib.suppress(UsageError):
        assert isinstance(dump_yaml(parse_yaml(content, "test")), str)
