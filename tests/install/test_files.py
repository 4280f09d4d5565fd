"""What is installed."""
import re

import pytest

from building import CHECKOUT, need, run

STRICTLY = ["-pedantic-errors", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]


def library_files(name, version):
    return {f"lib/lib{name}.a", f"lib/lib{name}.so", f"lib/lib{name}.so.0",
            f"lib/lib{name}.so.{version}", f"lib/pkgconfig/{name}.pc"}


def defined(*arguments):
    lines = run("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


def declared(prefix):
    """The functions that the installed headers declare, as gcc lists them."""
    listing = prefix.path.with_suffix(".declared")
    run("gcc", "-xc", "-fsyntax-only", "-aux-info", listing, f"-I{prefix.path}/include", "-",
        stdin="".join(f"#include <{header}>\n" for header in prefix.headers))
    return set(re.findall(r"\*/ extern [^(]*\b(gyre_\w+) \(", listing.read_text()))


def test_the_files(whole, runtime):
    version = run(whole.command, "--version").split()[1]
    of_runtime = library_files("gyre", version) | {"share/gyre/gyre-gdb.py"}
    assert {name for name in runtime.files if not name.endswith(".h")} == of_runtime
    headers = {str(path.relative_to(CHECKOUT)) for path in CHECKOUT.glob("include/**/*.h")}
    assert whole.files == headers | of_runtime | library_files("gyre-http", version) | {
        "bin/gyre", "share/man/man1/gyre.1", "share/bash-completion/completions/gyre",
        "share/zsh/site-functions/_gyre"}


def test_a_default_setup_has_no_tests_examples_or_benchmarks(whole):
    assert re.search(r"^src/", whole.targets, re.MULTILINE)
    assert not re.search(r"^(tests|docs|bench)/", whole.targets, re.MULTILINE)


@pytest.mark.parametrize("name", ["gyre", "gyre-http"])
def test_sonames(whole, name):
    assert f"soname: [lib{name}.so.0]" in run("readelf", "-d", whole.lib / f"lib{name}.so")


def test_the_runtime_links_only_liburing_and_c_ares(runtime):
    needed = re.findall(r"NEEDED.*\[(lib[^.]+)", run("readelf", "-d", runtime.lib / "libgyre.so"))
    assert set(needed) - {"libc", "libgcc_s"} == {"liburing", "libcares"}


def test_no_library_asks_for_an_executable_stack(whole, runtime):
    for library in [*whole.lib.glob("*.so"), *runtime.lib.glob("*.so")]:
        assert re.search(r"GNU_STACK.* RW ", run("readelf", "-lW", library))


@pytest.mark.parametrize("installation", ["whole", "runtime"])
def test_the_exports_are_what_the_headers_declare(request, installation):
    prefix = request.getfixturevalue(installation)
    exported = defined("--dynamic", *prefix.lib.glob("*.so"))
    assert "gyre_version" in exported and exported == declared(prefix)


def test_no_name_in_an_archive_can_clash_with_a_users(whole, runtime):
    names = defined(*whole.lib.glob("*.a"), *runtime.lib.glob("*.a"))
    assert "gyre_version" in names
    assert [name for name in names if not name.startswith("gyre_")] == []


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language, standard", [("c", "c11"), ("c++", "c++17")])
def test_each_header_compiles_alone(whole, tmp_path, compiler, language, standard):
    need("g++")
    for number, header in enumerate(whole.headers):
        (tmp_path / f"{number}.txt").write_text(f"#include <{header}>\n" * 2)
    run(compiler, f"-x{language}", f"-std={standard}", *STRICTLY, "-fsyntax-only",
        f"-I{whole.path}/include", *tmp_path.iterdir())


def test_every_function_links_from_c_plus_plus(whole, tmp_path):
    need("g++")
    source = "".join(f"#include <{header}>\n" for header in whole.headers)
    source += "".join(f"auto *use_{name} = &{name};\n" for name in declared(whole))
    run("g++", "-xc++", "-std=c++17", "-", "-o", tmp_path / "program", *whole.flags("gyre-http"),
        stdin=source + "int main() {}")
