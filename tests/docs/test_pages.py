"""Holds the manual's code, links and names to the tree."""
import re
import subprocess
import sys

from pages import GENERATED, ROOT, WRITTEN, text_of

sys.path.append(str(ROOT / "docs/reference"))

from generate import Reference  # noqa: E402

EXAMPLES = sorted(ROOT.glob("docs/examples/**/*.[ch]"))
HEADERS = re.sub(r"/\*.*?\*/", "", text_of("include/gyre/*.h"), flags=re.DOTALL)
REFERENCE = Reference()


def unindented(text):
    return "\n" + "".join(line.strip() + "\n" for line in text.strip().splitlines())


SOURCES = [unindented(path.read_text()) for path in EXAMPLES]


def is_quotation(block):
    """Lines may be left out where the block has a blank one."""
    parts = [unindented(part) for part in block.split("\n\n")]
    return any(all(part in source for part in parts) for source in SOURCES)


def test_each_c_block_is_a_quotation_from_an_example():
    blocks = [(page.name, block) for page in WRITTEN for block in page.blocks("c")]
    for header in REFERENCE.headers:
        for comment in [header.introduction, *(entry.comment for entry in header.entries)]:
            blocks += [(header.name + ".h", block[5:-3]) for block in REFERENCE.prose(comment, [])
                       if block.startswith("```c")]
    assert blocks
    assert [(name, block) for name, block in blocks if not is_quotation(block)] == []


def test_each_block_names_its_language():
    assert [page.name for page in WRITTEN if page.blocks("")] == []


def test_each_example_has_a_test():
    tests = text_of("tests/examples/test_*.py", "tests/cli/test_*.py")
    programs = re.findall(r"^  '(\w+)':", text_of("docs/examples/meson.build"), re.MULTILINE)
    assert programs
    assert [name for name in programs if f'"{name}"' not in tests] == []


def test_the_examples_compile_without_the_flags_of_this_project():
    """A reader has only what pkg-config gives, and so no _GNU_SOURCE."""
    sources = sorted(ROOT.glob("docs/examples/*.c"))
    subprocess.run(["cc", "-fsyntax-only", "-Werror", "-I", ROOT / "include", *sources], check=True)


def test_links_and_anchors_resolve():
    anchors = {page.path: page.anchors() for page in WRITTEN + GENERATED}

    def resolves(page, link):
        name, _, anchor = link.partition("#")
        target = (page.path.parent / name).resolve() if name else page.path
        return anchor in anchors.get(target, ()) if anchor else target.exists()

    links = [(page, link) for page in WRITTEN + GENERATED for link in page.links()
             if not link.startswith("https://")]
    assert links
    assert [(page.name, link) for page, link in links if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    (readme,) = [page for page in WRITTEN if page.name == "README.md"]
    linked = {link.partition("#")[0] for link in readme.links()}
    assert {page.name for page in WRITTEN} - linked == {"README.md"}


def test_the_names_in_the_pages_exist():
    variables = re.findall(r"[\"'](GYRE_\w+)[\"']",
                           text_of("src/**/*.c", "tests/**/*.c", "tests/**/*.py", "bench/**/*.py"))
    name = r"\b(?:gyre|GYRE)_(?!_)\w+"
    known = {*variables, *re.findall(name, HEADERS + text_of("run", "src/**/meson.build"))}

    def exists(word):
        return any(other.startswith(word[:-1]) for other in known) if "*" in word else word in known

    assert [(page.name, word) for page in WRITTEN + GENERATED
            for word in re.findall(name + r"\*?", re.sub(r"\]\(.*?\)", "", page.text))
            if not exists(word)] == []


def test_the_reference_is_current():
    stored, made = {page.path.name: page.text for page in GENERATED}, REFERENCE.pages()
    stale = sorted(name for name in {*stored, *made} if stored.get(name) != made.get(name))
    assert stale == [], "run ./run docs"


def test_each_declaration_has_a_contract():
    assert REFERENCE.without_contract() == []


def test_the_reference_leaves_out_no_function():
    functions = set(re.findall(r"\b(gyre_\w+)\((?!\*)", HEADERS))
    assert functions
    assert functions - set(REFERENCE.targets) == set()
