"""Reads the public headers. It relies on their being clang-formatted.

A comment at the margin is the contract of the declarations under it, as far as the next blank line
or such comment. One with nothing under it introduces those that follow."""
import re
from dataclasses import dataclass
from pathlib import Path

COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
TOKEN = re.compile(rf"""
    (?P<comment>{COMMENT})\n
  | (?P<blank>\n)
  | (?P<plumbing>\#include.*\n | \#ifndef.*\n\#define\ \w+_H\n | \#endif.*\n
      | \#if(?s:.*?)\n\#endif.*\n | GYRE_(?:BEGIN|END)_DECLS\n)
  | (?P<declaration>\#define(?:.*\\\n)*.*\n | \w.*\n(?:\n?\ .*\n)*(?:\}}.*\n)?)
""", re.VERBOSE)
NAME_PATTERNS = [
    r"^#define (\w+)",
    r"^typedef [^{(]*\(\*(\w+)\)",
    r"^(?:typedef )?(?:struct|enum|union) (\w+) [{\w]",
    r"^[^{(]*?(\w+)\(",
    r"^(?:typedef|extern) [^;]*?(\w+);",
]


@dataclass
class Entry:
    comment: str
    declarations: list[str]

    @property
    def names(self) -> list[str]:
        return [name for text in self.declarations for name in names_of(text)]

    @property
    def constants(self) -> list[str]:
        return [name for text in self.declarations for name in constants_of(text)]

    @property
    def is_opaque_type(self) -> bool:
        return bool(self.declarations) and all(
            re.fullmatch(r"typedef struct (\w+) \1;", text) for text in self.declarations)

    def without_contract(self) -> list[str]:
        """Each declaration needs a comment, above it or within it. An opaque type needs none."""
        if self.comment or self.is_opaque_type:
            return []
        return [name for text in self.declarations if "/*" not in text for name in names_of(text)]


@dataclass
class Header:
    name: str
    introduction: str
    entries: list[Entry]


def constants_of(declaration: str) -> list[str]:
    return re.findall(r"^    (GYRE_\w+)(?: =|,|$)", re.sub(" *" + COMMENT, "", declaration), re.M)


def names_of(declaration: str) -> list[str]:
    if declaration.startswith("enum {"):
        return constants_of(declaration)
    for pattern in NAME_PATTERNS:
        if found := re.search(pattern, declaration):
            return [found[1]]
    raise ValueError(f"cannot tell what this declares: {declaration}")


def comment_text(comment: str) -> str:
    return re.sub(r"^ \* ?", "", comment[2:-2].strip(), flags=re.M).strip()


def read_header(path: Path) -> Header:
    text, position = path.read_text(), 0
    entries = [Entry("", [])]
    while position < len(text):
        token = TOKEN.match(text, position)
        if not token:
            raise ValueError(f"{path}: cannot read this: {text[position:].splitlines()[0]}")
        position = token.end()
        if token["declaration"]:
            declaration = token["declaration"].rstrip()
            entries[-1].declarations.append(re.sub(r" +\\\n", " \\\\\n", declaration))
        elif token["comment"]:
            entries.append(Entry(comment_text(token["comment"]), []))
        else:
            if token["plumbing"] and token["plumbing"].startswith("#ifdef"):
                entries.pop()  # its comment
            entries.append(Entry("", []))
    first, *rest = [entry for entry in entries if entry.comment or entry.declarations]
    if first.declarations:
        raise ValueError(f"{path} does not begin with a comment")
    defined = re.findall(r"^struct (\w+) \{", text, re.M)
    return Header(path.stem, first.comment, [
        entry for entry in rest if not (entry.is_opaque_type and entry.names[0] in defined)])
