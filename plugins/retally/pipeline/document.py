"""Reads YAML into plain values, keeping every scalar as the text that was written."""

import re
from collections.abc import Callable
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from retally.errors import PipelineError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_TAG + name for name in ("bool", "int", "float", "null")}


def read_document(content: bytes, variable: Callable[[str], str]) -> Any:
    """YAML's own guesses would turn a column `no` into False, and `nulls: [007]` into 7.

    Only `dag`, which has no model to say what its values are, keeps them.
    """
    constructor = SafeConstructor()

    def plain(node: yaml.Node, typed: bool) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, typed) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
            constructor.flatten_mapping(node)
            return {
                str(key.value): None
                if value.tag == _TAG + "null"
                else plain(value, typed or (node is root and key.value == "dag"))
                for key, value in node.value
            }
        if typed and node.tag in _TYPED_TAGS:
            return constructor.construct_object(node)
        return _VARIABLE.sub(lambda found: variable(found[1]), node.value)

    try:
        root = yaml.compose(content, yaml.SafeLoader)
        return plain(root, typed=False) if root else None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise PipelineError(f"{line}not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise PipelineError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise PipelineError("the YAML is nested too deeply, or an alias holds itself") from None


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    """YAML would silently keep the last. Keys merged in by `<<` stand elsewhere, and may repeat."""
    seen = set()
    for key, _ in node.value:
        if node.start_mark.index <= key.start_mark.index < node.end_mark.index:
            if str(key.value) in seen:
                raise PipelineError(f"line {key.start_mark.line + 1}: '{key.value}' is given twice")
            seen.add(str(key.value))
