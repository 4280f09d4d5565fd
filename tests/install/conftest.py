"""Two installations, made outside the checkout from a repository that holds the working tree."""
import contextlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("building")

from building import CHECKOUT, Prefix, environment, need, run  # noqa: E402


@pytest.fixture(scope="session")
def scratch():
    """Unlike pytest's own folders, it is open to other users."""
    with tempfile.TemporaryDirectory(prefix="gyre-install-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def repository(scratch):
    """`meson dist` and `git clone` take only what is committed."""
    need("git")
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    path = scratch / "repository"
    run("git", "init", "-q", path)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-C", path]
    run(*git, f"--work-tree={CHECKOUT}", "add", "--all")
    run(*git, "commit", "-qm", "The working tree")
    run(*git, "checkout", "-q", ".")
    return path


@pytest.fixture(scope="session")
def only_runtime_packages(scratch):
    """The variables under which pkg-config finds liburing and c-ares, and nothing else."""
    folder = scratch / "pkgconfig"
    folder.mkdir()
    for name in ("liburing", "libcares"):
        found = run("pkg-config", "--variable=pcfiledir", name).strip()
        (folder / f"{name}.pc").symlink_to(Path(found, f"{name}.pc"))
    return {"PKG_CONFIG_LIBDIR": folder, "CMAKE": "false"}


@pytest.fixture(scope="session")
def whole(scratch, repository):
    """The default setup, from an archive, by clang. Its source and build folder are then gone."""
    need("clang")
    run("meson", "setup", scratch / "dist", repository, "-Dhttp=disabled")
    run("meson", "dist", "-C", scratch / "dist", "--no-tests", "--formats=gztar")
    [archive] = (scratch / "dist/meson-dist").glob("*.tar.gz")
    run("tar", "-xf", archive, "-C", scratch)
    source = scratch / archive.name.removesuffix(".tar.gz")
    prefix = Prefix.install(source, scratch / "whole", CC="clang")
    prefix.targets = run("ninja", "-C", source / "build", "-t", "targets", "all")
    shutil.rmtree(source)
    return prefix


@pytest.fixture(scope="session")
def runtime(scratch, repository, only_runtime_packages):
    """The runtime alone, from a git URL, by gcc, optimised as a release is."""
    run("git", "clone", "-q", repository.as_uri(), scratch / "clone")
    prefix = Prefix.install(scratch / "clone", scratch / "runtime", "-Dhttp=disabled",
                            "-Doptimization=3", **only_runtime_packages)
    shutil.rmtree(scratch / "clone")
    return prefix


@pytest.fixture(scope="session")
def serving(scratch, whole):
    """Serves two pages with the installed command, and gives the URL of the first."""
    folder = scratch / "site"
    folder.mkdir()
    (folder / "index.html").write_text('<a href="next.html">on</a>')
    (folder / "next.html").write_text("the end")

    @contextlib.contextmanager
    def serve(*under):
        with subprocess.Popen([*under, whole.command, "serve", folder, "--listen=127.0.0.1:0"],
                              env=environment(), text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT) as server:
            try:
                line = server.stdout.readline()
                assert "http://" in line, line
                yield re.search(r"http://\S+/", line)[0]
            finally:
                server.terminate()
    return serve


@pytest.fixture(scope="session")
def site(serving):
    with serving() as url:
        yield url
