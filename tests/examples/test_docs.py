"""Holds docs/tutorial.md and docs/names.md to the code."""
import pathlib
import re

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SOURCES = [path.read_text() for path in (ROOT / "docs/examples").glob("*.[ch]")]
TUTORIAL = "".join((ROOT / "docs" / name).read_text()
                   for name in ("tutorial.md", "finding-races.md"))


def unindented(text):
    return "\n" + "".join(line.lstrip(" ") for line in text.splitlines(keepends=True))


def test_each_c_block_of_the_tutorial_stands_in_an_example():
    blocks = re.findall(r"^```c\n(.*?)^```$", TUTORIAL, re.DOTALL | re.MULTILINE)
    assert blocks
    for block in blocks:
        assert any(unindented(block) in unindented(source) for source in SOURCES), block


def test_links_lead_to_files():
    for target in re.findall(r"\]\(([^)]+)\)", TUTORIAL):
        assert (ROOT / "docs" / target).exists(), target


def test_the_names_that_they_give_are_in_the_headers():
    def names(text):
        return set(re.findall(r"\b(?:gyre|GYRE)_\w+", text))
    declared = names("".join(path.read_text() for path in (ROOT / "include/gyre").glob("*.h")))
    assert names(TUTORIAL + (ROOT / "docs/names.md").read_text()) - declared == set()


def test_every_example_has_a_test():
    tests = "".join(path.read_text() for path in HERE.glob("test_*.py"))
    programs = re.findall(r"^  '(\w+)':", (ROOT / "docs/examples/meson.build").read_text(), re.M)
    assert programs and [name for name in programs if f'"{name}"' not in tests] == []
