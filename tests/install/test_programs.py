"""Examples, built against an installation in each way that docs/install.md gives."""
import shutil
import sys

import pytest

from building import EXAMPLES, HERE, QUICKLY, need, run


@pytest.fixture
def project(tmp_path):
    shutil.copytree(HERE / "user", tmp_path, dirs_exist_ok=True)
    for name in ("fetch_pages.c", "futures.c"):
        shutil.copy(EXAMPLES / name, tmp_path)
    return tmp_path


def check_futures(program, **variables):
    assert "near answered first\n" in run(program, **variables)


def check_fetch_pages(program, site):
    assert run(program, f"{site}next.html") == f"200 7 {site}next.html\n"


def needs_libgyre(program):
    return "[libgyre" in run("readelf", "-d", program)


def test_pkg_config(whole, project, site):
    run("gcc", "fetch_pages.c", *whole.flags("gyre-http"), f"-Wl,-rpath,{whole.lib}", cwd=project)
    assert needs_libgyre(project / "a.out")
    check_fetch_pages(project / "a.out", site)


def test_pkg_config_for_the_runtime(runtime, project):
    flags = runtime.flags("gyre")
    assert "-fstack-clash-protection" in flags
    run("gcc", "futures.c", *flags, cwd=project)
    check_futures(project / "a.out", LD_LIBRARY_PATH=runtime.lib)


def test_a_wholly_static_program(whole, project, site):
    run("gcc", "-static", "fetch_pages.c", *whole.flags("--static", "gyre-http"), cwd=project)
    check_fetch_pages(project / "a.out", site)


@pytest.mark.parametrize("compiler", [["gcc", "-fno-use-linker-plugin"], ["clang", "-fuse-ld=lld"]])
def test_an_optimised_archive_links_with_any_compiler(runtime, project, compiler):
    need("clang", "ld.lld")
    run(*compiler, "futures.c", "-Wl,-Bstatic", *runtime.flags("--static", "gyre"),
        "-Wl,-Bdynamic", cwd=project)
    assert not needs_libgyre(project / "a.out")
    check_futures(project / "a.out")


def test_cmake(whole, project, site):
    need("cmake")
    run("cmake", "-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={whole.path}", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    check_fetch_pages(project / "build/fetch_pages", site)


def test_a_meson_subproject(repository, project, only_runtime_packages):
    (project / "subprojects").mkdir()
    (project / "subprojects/gyre.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n\n"
        "[provide]\ndependency_names = gyre, gyre-http\n")
    run("meson", "setup", "build", *QUICKLY, cwd=project, **only_runtime_packages)
    run("ninja", "-C", "build", cwd=project)
    assert not needs_libgyre(project / "build/futures")
    check_futures(project / "build/futures")


def test_c_plus_plus(runtime, project):
    need("g++")
    run("g++", "-std=c++17", "program.cpp", *runtime.flags("gyre"), cwd=project)
    assert run(project / "a.out", LD_LIBRARY_PATH=runtime.lib) == "caughtcaught\n"


def test_loading_at_run_time(whole):
    """libgyre-http finds libgyre beside it, and their thread-local data fits in what is spare."""
    script = """import ctypes, sys
task = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(lambda unused: -7)
print(ctypes.CDLL(sys.argv[1]).gyre_run(task, None))"""
    assert run(sys.executable, "-c", script, whole.lib / "libgyre-http.so.0") == "-7\n"
