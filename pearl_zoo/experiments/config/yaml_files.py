"""YAML as people write it, read into plain data within fixed limits.

PyYAML's SafeLoader follows YAML 1.1, where `1e-4` is text and `010` is eight, and it lets duplicate keys and
exponentially growing aliases through. So the loader here is its BaseLoader, with rules of our own.
"""

import math
import re
from pathlib import Path
from typing import Any, NoReturn

import yaml

from pearl_zoo.errors import NotFoundError, UsageError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 100_000

_UNQUOTED = "!unquoted"
_STANDARD = "tag:yaml.org,2002:"
_DIGITS = "[0-9]+(?:_[0-9]+)*"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_FLOAT = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?")
_NUMBER_WITH_COMMA = re.compile(r"(?:lin_)?[-+]?[0-9][0-9.]*(?:,[0-9][0-9.]*)+(?:[eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 100
_WORDS: dict[str, Any] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL", "None"]),
    **dict.fromkeys(["true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"], True),
    **dict.fromkeys(["false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"], False),
    **dict.fromkeys([".inf", "+.inf", ".Inf"], math.inf),
    **dict.fromkeys(["-.inf", "-.Inf"], -math.inf),
    **dict.fromkeys([".nan", ".NaN"], math.nan),
}
_TAGGED_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_ALLOWED_TAGS = {"mapping": ["map"], "sequence": ["seq"], "scalar": [_UNQUOTED, "str", *_TAGGED_TYPES]}


def read_yaml(path: Path) -> Any:
    """Return the data in a UTF-8 or UTF-16 YAML file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise NotFoundError(f"There is no config file at {path}.") from None
    except OSError as error:
        raise UsageError(f"The config file {path} cannot be read: {error.strerror}.") from None
    return parse_yaml(content, str(path))


def parse_yaml(content: bytes | str, source: str) -> Any:
    """Return the data in a YAML document. Errors name `source`."""
    if len(content) > MAX_BYTES:
        raise UsageError(f"{source} is larger than the limit of {MAX_BYTES // 1024} KiB for a config.")
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        raise UsageError(_describe(error, content, source)) from None
    except yaml.reader.ReaderError as error:
        raise UsageError(
            f"{source} is not UTF-8 or UTF-16 text ({error.reason} at position {error.position}). Save it as UTF-8."
        ) from None
    except (ValueError, OverflowError) as error:  # PyYAML lets these out for escapes such as "\UFFFFFFFF".
        raise UsageError(f"{source} is not valid YAML: {error}.") from None


def parse_word(text: str) -> Any:
    """Return what an unquoted value stands for: a number, a boolean, None or the text itself."""
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > _LONGEST_NUMBER:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if _NUMBER_WITH_COMMA.fullmatch(text):
        raise UsageError(
            f"{text} has a comma in it. Write a decimal with a point (0.99), a large number with "
            "underscores (1_000_000), a list in brackets ([64, 64]) and text in quotes."
        )
    return text


def dump_yaml(data: Any) -> str:
    """Return YAML text that `parse_yaml` reads back as `data`."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _refuse(problem: str, mark: Any) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Loader(yaml.BaseLoader):
    """Each use of an alias becomes a copy, and counts towards the limits."""

    _depth = _values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            _refuse(f"values are nested deeper than the limit of {MAX_DEPTH}", self.get_mark())
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_object(self, node: Any, deep: bool = True) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            _refuse(f"there are more values than the limit of {MAX_VALUES:,}", node.start_mark)
        if node in self.recursive_objects or len(self.recursive_objects) >= MAX_DEPTH:  # these are its ancestors
            _refuse(f"aliases nest values deeper than the limit of {MAX_DEPTH}", node.start_mark)
        if (tag := node.tag.removeprefix(_STANDARD)) not in _ALLOWED_TAGS[node.id]:
            _refuse(f"the tag {tag!r} is not allowed here. Write plain data", node.start_mark)
        self.constructed_objects.clear()  # or an alias would share its anchor's object
        return super().construct_object(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        tag = node.tag.removeprefix(_STANDARD)
        try:
            value: Any = node.value if tag == "str" else parse_word(node.value)
        except UsageError as error:
            _refuse(str(error), node.start_mark)
        if tag in _TAGGED_TYPES and not isinstance(value, _TAGGED_TYPES[tag]):
            _refuse(f"{node.value!r} does not fit its tag !!{tag}", node.start_mark)
        return float(value) if tag == "float" else value

    def construct_mapping(self, node: Any, deep: bool = True) -> dict[Any, Any]:
        inherited, own = dict[Any, Any](), dict[Any, Any]()
        for key_node, value_node in node.value:
            mark = key_node.start_mark
            if not isinstance(key_node, yaml.ScalarNode):
                _refuse("a key must be a name, not a list or a mapping", mark)
            key, value = self.construct_object(key_node), self.construct_object(value_node)
            key = key if type(key) is int else key_node.value
            if key == "<<" and key_node.tag == _UNQUOTED:
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        _refuse("`<<` merges only mappings, as in `<<: *defaults`", mark)
                    inherited = parent | inherited
            elif key in own:
                _refuse(f"the key {key!r} appears twice. Remove one", mark)
            elif node.flow_style and value_node.tag == _UNQUOTED and not value_node.value:
                _refuse(f"{key!r} has no value. Put a space after each colon, and write decimals with a point", mark)
            else:
                own[key] = value
        return inherited | own


_Loader.add_implicit_resolver(_UNQUOTED, re.compile(""), None)  # marks the scalars with neither quotes nor a tag


def _describe(error: yaml.MarkedYAMLError, content: bytes | str, source: str) -> str:
    problem = ", ".join(filter(None, [error.context, error.problem])).rstrip(".")
    if r"'\t'" in problem:
        problem = "YAML does not allow a tab here. Use spaces"
    mark = error.problem_mark or error.context_mark
    if mark is None:
        return f"{source}: {problem}."
    text = content if isinstance(content, str) else content.decode(yaml.reader.Reader(content).encoding)
    lines = text.lstrip("\ufeff").splitlines()[: mark.line + 1]
    if any("\N{NO-BREAK SPACE}" in line for line in lines[-2:]):
        problem += ". This line or the one before has a no-break space. Type a plain one"
    line = "".join(lines[mark.line :]).strip()
    return f"{source}, line {mark.line + 1}{f' ({line[:60]!r})' if line else ''}: {problem}."


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        needs_quotes = text in _WORDS or _FLOAT.fullmatch(text) or _NUMBER_WITH_COMMA.fullmatch(text)
        style = '"' if needs_quotes or not text.isprintable() else None
        return self.represent_scalar(_STANDARD + "str", text, style)

    def represent_items(self, items: Any) -> yaml.SequenceNode:
        return self.represent_sequence(_STANDARD + "seq", items, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_representer(tuple, _Dumper.represent_items)
