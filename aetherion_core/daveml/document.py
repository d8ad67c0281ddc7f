"""Safe access to a deck's XML: nothing is fetched or expanded, and every fault has a line."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from aetherion_core.daveml.definitions import DeckError
from aetherion_core.errors import suggestion

type Element = Any

MAX_FILE_BYTES = 64 * 2**20
MAX_TAGS = 1_000_000
MAX_IDENTIFIER_LENGTH = 255

# Attributes that change a result, so that a slip of case must not pass as an unknown one.
_MEANINGFUL = {
    name.lower(): name
    for name in (
        *("initialValue", "minValue", "maxValue", "min", "max", "extrapolate", "interpolate"),
        *("units", "sign", "axisSystem"),
    )
} | {"unit": "units"}


class _StandInDtd(etree.Resolver):
    """Answers for every outside file, with the one declaration of DAVE-ML's DTD that a deck may lean on."""

    def resolve(self, system_url: str, public_id: str, context: Any) -> Any:  # type: ignore[override]
        declaration = '<!ATTLIST DAVEfunc xmlns:xlink CDATA #FIXED "http://www.w3.org/1999/xlink">'
        return self.resolve_string(declaration, context, base_url=None)


def _parsed(content: bytes, with_dtd: bool = False) -> tuple[Element, Any]:
    """The root, and the parser with its log."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=with_dtd, huge_tree=True)
    parser.resolvers.add(_StandInDtd())
    try:
        return etree.fromstring(content, parser), parser
    except etree.XMLSyntaxError as error:
        if with_dtd or "prefix xlink" not in error.msg:
            raise
        return _parsed(content, with_dtd=True)


def tag(element: Element) -> str:
    """The name without its namespace, since real files have none or an old one."""
    return element.tag.rpartition("}")[2]


def elements(parent: Element) -> list[Element]:
    return list(parent.iterchildren(etree.Element))


def named(parent: Element, *names: str) -> list[Element]:
    return list(parent.iterchildren(*["{*}" + name for name in names]))


def prose(parent: Element) -> str:
    return " ".join(word for d in named(parent, "description") for word in "".join(d.itertext()).split())


def unit_of(element: Element) -> str:
    return " ".join(element.get("units", "").split())


def read_limited(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise DeckError(path, 1, f"the file is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return content


class Document:
    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        if content.count(b"<") > MAX_TAGS:
            raise DeckError(path, 1, f"the file is over the limit of {MAX_TAGS:,} XML tags")
        if b"\n" not in content:  # the parser counts only line feeds
            content = content.replace(b"\r", b"\n")
        try:
            self.root, parser = _parsed(content)
        except etree.XMLSyntaxError as error:
            cause = "nesting is over the limit" if "depth" in error.msg else "not well-formed XML"
            raise DeckError(path, error.lineno, f"{cause}: {error.msg}") from None
        self._refuse_entities(parser)
        if tag(self.root) != "DAVEfunc":
            raise self.fault(self.root, f"not a DAVE-ML deck: the root element is <{tag(self.root)}>")

    def _refuse_entities(self, parser: Any) -> None:
        declarations = self.root.getroottree().docinfo.internalDTD
        for entity in declarations.iterentities() if declarations else ():
            use = next(self.root.iter(etree.Entity), self.root)
            raise self.fault(use, f"XML entity {entity.name!r} is not expanded: write its text in place")
        for entry in parser.error_log:
            if "ENTITY" in entry.type_name:
                raise DeckError(self.path, entry.line, f"{entry.message}: write its text in place")

    def fault(self, element: Element, cause: str) -> DeckError:
        return DeckError(self.path, element.sourceline, cause)

    def allow(self, parent: Element, names: Collection[str]) -> None:
        """Refuse what this reader would otherwise skip."""
        for child in elements(parent):
            if tag(child) not in names:
                raise self.fault(child, f"<{tag(child)}> in <{tag(parent)}> is not supported")
        for attribute in parent.attrib:
            if _MEANINGFUL.get(attribute.lower(), attribute) != attribute:
                raise self.fault(parent, f"write {_MEANINGFUL[attribute.lower()]!r}, not {attribute!r}")

    def only(self, parent: Element, *names: str) -> Element:
        found = named(parent, *names)
        if len(found) != 1:
            raise self.fault(parent, f"<{tag(parent)}> needs one <{names[0]}>, and has {len(found)}")
        return found[0]

    def identifier(self, element: Element, attribute: str) -> str:
        name = element.get(attribute, "").strip()
        if not name:
            raise self.fault(element, f"<{tag(element)}> has no {attribute}")
        if len(name) > MAX_IDENTIFIER_LENGTH or not name.isprintable():
            raise self.fault(
                element, f"{attribute} must be at most {MAX_IDENTIFIER_LENGTH} printable characters"
            )
        return name

    def choice(self, element: Element, attribute: str, choices: tuple[str, ...]) -> str:
        """The attribute's value; the first choice is the default."""
        value = element.get(attribute, choices[0]).strip()
        if value not in choices:
            raise self.fault(element, f"{attribute}={value!r} is not supported.{suggestion(value, choices)}")
        return value

    def text(self, element: Element) -> str:
        self.allow(element, ())
        return " ".join([element.text or "", *(comment.tail or "" for comment in element)]).strip()

    def to_number(self, element: Element, text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or "_" in text:
            raise self.fault(element, f"{text.strip()[:40]!r} in <{tag(element)}> is not a finite number")
        return value

    def number(self, element: Element, attribute: str) -> float | None:
        text = element.get(attribute, "").strip()
        return self.to_number(element, text) if text else None

    def limits(self, element: Element, lower: str, upper: str) -> tuple[float, float]:
        given_low, given_high = self.number(element, lower), self.number(element, upper)
        low = -math.inf if given_low is None else given_low
        high = math.inf if given_high is None else given_high
        if low > high:
            raise self.fault(element, f"{lower}={low:g} is above {upper}={high:g}")
        return low, high

    def numbers(self, element: Element) -> np.ndarray:
        words = self.text(element).replace(",", " ").split()
        return np.fromiter((self.to_number(element, word) for word in words), float, len(words))
