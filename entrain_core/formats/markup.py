"""Parsing XML and JSON, within the limit of nesting."""

import json
import re
from itertools import chain
from typing import IO, Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from entrain_core import limits
from entrain_core.errors import InputError
from entrain_core.formats.archives import nesting_error

_NOT_SPACE = re.compile(r"\S")


def parse_xml(stream: IO[bytes], *, keep: bool = True) -> Element:
    """The root element, with prefixes left in the names. Entities are refused.

    Without ``keep``, only check the file for a library that will read it.
    """
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.NESTING_DEPTH:
            raise nesting_error()
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        element = builder.end(tag)
        if not keep:
            element.clear()

    def entity(*declaration: object) -> None:
        raise InputError("This XML declares entities, which are not read", "Export it again.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, entity
    parser.ParseFile(stream)
    return builder.close()


def parse_json(text: str) -> Any:
    """One JSON value, or a list of consecutive values, as in JSON Lines."""
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    try:
        while next_value := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, next_value.start())
            values.append(value)
    except json.JSONDecodeError as error:
        found = f"This is not valid JSON: {error.msg}"
        raise InputError(
            found, "Correct it, or export it again.", place=f"line {error.lineno}"
        ) from error
    except RecursionError as error:
        raise nesting_error() from error
    if _depth(values) > limits.NESTING_DEPTH:
        raise nesting_error()
    return values[0] if len(values) == 1 else values


def _depth(values: list[Any]) -> int:
    """How many levels of lists and objects the deepest of the values has."""
    depth = 0
    while nested := [value for value in values if isinstance(value, dict | list)]:
        contents = (each.values() if isinstance(each, dict) else each for each in nested)
        values, depth = list(chain.from_iterable(contents)), depth + 1
    return depth
