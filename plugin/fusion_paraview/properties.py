"""Declare a property once, and get its XML, its setter and its keyword.

`moment_center` becomes the property `MomentCenter`, labelled "Moment Center". Setters only store,
since ParaView restores a state's properties in any order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from xml.sax.saxutils import escape, quoteattr

AUTOMATIC = "automatic"


def tag(kind: str, *children: str, **attributes: Any) -> str:
    """An XML element. ParaView's own helpers do not escape attribute values."""
    pairs = "".join(f" {k}={quoteattr(str(v))}" for k, v in attributes.items() if v is not None)
    return f"<{kind}{pairs}>{''.join(children)}</{kind}>"


def documentation(help: str) -> str:
    return tag("Documentation", escape(help))


@dataclass(frozen=True)
class Property:
    keyword: str
    help: str
    kind: str  # Double, Int or String
    default: tuple[Any, ...]  # empty for a list of any length
    convert: Callable[..., Any]  # from the property's elements to the keyword's value
    children: str = ""
    advanced: bool = False

    @property
    def name(self) -> str:
        return self.keyword.title().replace("_", "")

    def xml(self) -> str:
        if self.default:
            size = {"default_values": " ".join(map(str, self.default))}
        else:
            size = {"repeat_command": "1", "clean_command": f"Clear{self.name}"}
        return tag(
            f"{self.kind}VectorProperty",
            self.children,
            documentation(self.help),
            name=self.name,
            label=self.keyword.title().replace("_", " "),
            command=f"Set{self.name}",
            number_of_elements=len(self.default),
            panel_visibility="advanced" if self.advanced else "default",
            **size,
        )


def advanced(*properties: Property) -> list[Property]:
    """Show these only when the panel's gear is pressed."""
    return [replace(entry, advanced=True) for entry in properties]


def number(keyword: str, help: str, default: float = 0.0) -> Property:
    return Property(keyword, help, "Double", (default,), float)


def optional_number(keyword: str, help: str, kind: type = float) -> Property:
    """A number for which 0 means not given."""
    return Property(keyword, help, "Int" if kind is int else "Double", (0,), lambda x: x or None)


def slider(keyword: str, help: str, default: float, low: float, high: float) -> Property:
    domain = tag("DoubleRangeDomain", name="range", min=low, max=high)
    return Property(keyword, help, "Double", (default,), float, domain)


def vector(keyword: str, help: str, size: int) -> Property:
    return Property(keyword, help, "Double", (0,) * size, lambda *x: x)


def optional_vector(keyword: str, help: str, size: int) -> Property:
    """Numbers for which all zeros means not given."""
    return Property(keyword, help, "Double", (0,) * size, lambda *x: x if any(x) else None)


def numbers(keyword: str, help: str) -> Property:
    """A list of any length, which starts empty; empty gives None."""
    heading = tag("ComponentLabel", component=0, label=keyword.title())  # a list has no other label
    domain = tag("DoubleRangeDomain", name="range")
    domain += tag("Hints", tag("ShowComponentLabels", heading))
    return Property(keyword, help, "Double", (), lambda *x: x or None, domain)


def flag(keyword: str, help: str) -> Property:
    return Property(keyword, help, "Int", (0,), bool, tag("BooleanDomain", name="bool"))


def text(keyword: str, help: str, parse: Callable[[str], Any] = str, default: str = "") -> Property:
    """Text, which gives None when it is empty."""

    def convert(typed: str | None) -> Any:
        return parse(typed.strip()) if typed and typed.strip() else None

    return Property(keyword, help, "String", (default,), convert)


def choice(keyword: str, help: str, choices: Sequence[str]) -> Property:
    """One of some words; the first is the default."""
    domain = tag("StringListDomain", *(tag("String", value=c) for c in choices), name="list")
    return Property(keyword, help, "String", (choices[0],), str, domain)


def file(keyword: str, help: str) -> Property:
    """A file on the machine that runs the filter."""
    return replace(text(keyword, help), children=tag("FileListDomain", name="files"))


def array(keyword: str, help: str, input: str) -> Property:
    """A drop-down of an input's scalar arrays, which gives None until one is chosen."""
    source = tag("RequiredProperties", tag("Property", name=input, function="Input"))
    # The domain's own none_string fills the output window with errors while an input is absent.
    domain = tag("ArrayListDomain", source, name="arrays", input_domain_name="scalars")
    domain += tag("Hints", tag("NoDefault"))
    chosen = text(keyword, help, lambda name: None if name == AUTOMATIC else name, AUTOMATIC)
    return replace(chosen, children=domain)


@dataclass(frozen=True)
class Input:
    """A named input port."""

    name: str
    help: str
    optional: bool = False
    types: tuple[str, ...] = ("vtkDataSet", "vtkCompositeDataSet")

    def xml(self, port: int) -> str:
        groups = (tag("Group", name=group) for group in ("sources", "filters"))
        return tag(
            "InputProperty",
            tag("ProxyGroupDomain", *groups, name="groups"),
            tag("DataTypeDomain", *(tag("DataType", value=t) for t in self.types), name="type"),
            tag("InputArrayDomain", name="scalars", number_of_components=1, optional=1),
            documentation(self.help),
            name=self.name,
            label=self.name,
            command="SetInputConnection",
            clean_command=f"Clear{self.name}",
            port_index=port,
        )
