"""Builds peers on demand, under BUILD_DIR/bench-peers, again only when an input changes."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bench.driver.locate import PEERS, on_path, version_in
from bench.driver.model import Command, Failed, Locator, Missing
from bench.driver.process import output_of

BUILD_LIMIT_S = 900
DEBIAN_CRATES = Path("/usr/share/cargo/registry")
C_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O3"]


def _ask(*argv: str) -> str:
    return output_of(Command(argv))


def _cached(
    build: Path,
    name: str,
    sources: Iterable[Path],
    tools: Sequence[str],
    make: Callable[[Path], None],
) -> Path:
    """Returns the peer's folder, after calling `make` on it unless it is up to date."""
    inputs = hashlib.sha256(repr(tools).encode())
    for source in sorted([Path(__file__), *sources]):
        inputs.update(source.read_bytes())
    folder = build / "bench-peers" / name
    stamp = folder / "inputs.sha256"
    if not stamp.is_file() or stamp.read_text() != inputs.hexdigest():
        print(f"building {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        make(folder)
        stamp.write_text(inputs.hexdigest())
    return folder


def _compiler() -> list[str]:
    name, *arguments = shlex.split(os.environ.get("CC") or "cc")
    return [on_path(name), *arguments]


def _c_peer(build: Path, name: str, flags: list[str], version: str) -> Command:
    source, compiler = PEERS / "c" / f"{name}.c", _compiler()

    def make(folder: Path) -> None:
        _ask(*compiler, *C_FLAGS, str(source), "-o", str(folder / name), *flags)

    sources = [source, *source.parent.glob("*.h"), *(PEERS.parent / "common").glob("*.h")]
    folder = _cached(build, name, sources, [*compiler, *flags, version], make)
    return Command([str(folder / name)], version)


def c_peer(name: str, package: str) -> Locator:
    """Builds peers/c/NAME.c against the library that pkg-config finds first."""

    def locate(build: Path) -> Command:
        pkg_config = on_path("pkg-config")
        try:
            version = _ask(pkg_config, "--modversion", package)
        except Failed:
            raise Missing(f"pkg-config does not find {package}") from None
        flags = shlex.split(_ask(pkg_config, "--cflags", "--libs", package))
        rpath = "-Wl,-rpath," + _ask(pkg_config, "--variable=libdir", package)
        return _c_peer(build, name, [*flags, rpath], version)

    return locate


def libev_peer(name: str) -> Locator:
    """As c_peer, for a library that ships no pkg-config file."""

    def locate(build: Path) -> Command:
        try:
            macros = _ask(*_compiler(), "-E", "-dM", "-include", "ev.h", "-xc", os.devnull)
        except Failed:
            raise Missing("the compiler does not find ev.h") from None
        numbers = dict(re.findall(r"EV_VERSION_(MAJOR|MINOR) (\d+)", macros))
        return _c_peer(build, name, ["-lev"], f"{numbers['MAJOR']}.{numbers['MINOR']}")

    return locate


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _suits_go(source: Path, version: str) -> bool:
    """Go ignores the build constraints of files that are named on its command line."""
    constraint = re.match(r"//go:build go([\d.]+)", source.read_text())
    return not constraint or _release(version) >= _release(constraint[1])


def go_peer(build: Path) -> Command:
    go, sources = on_path("go"), PEERS / "go"
    offline = {"GOTOOLCHAIN": "local", "GOPROXY": "off", "GOWORK": "off", "CGO_ENABLED": "0"}
    version = version_in(output_of(Command([go, "version"], environment=offline)))

    def make(folder: Path) -> None:
        files = [str(file) for file in sorted(sources.glob("*.go")) if _suits_go(file, version)]
        argv = [go, "build", "-o", str(folder / "peer"), *files]
        environment = {**offline, "GOCACHE": str(folder / "cache")}
        output_of(Command(argv, environment=environment), seconds=BUILD_LIMIT_S)

    folder = _cached(build, f"go-{version}", sources.glob("*.go"), [go], make)
    return Command([str(folder / "peer")], version)


def go_peer_with(source: str) -> Locator:
    """As go_peer, for the commands of a file that an old Go cannot build."""

    def locate(build: Path) -> Command:
        command = go_peer(build)
        if not _suits_go(PEERS / "go" / source, command.version):
            raise Missing(f"Go {command.version} is too old for {source}")
        return command

    return locate


def tokio_peer(build: Path) -> Command:
    cargo, sources = on_path("cargo"), PEERS / "tokio"
    crates = sorted(crate.name for crate in DEBIAN_CRATES.glob("tokio-1.*"))
    if not crates:
        raise Missing(f"no tokio in {DEBIAN_CRATES}")
    rust = version_in(_ask(on_path("rustc"), "--version"))

    def make(folder: Path) -> None:
        # Cargo writes its lock file beside the manifest, so it gets a copy of the sources.
        shutil.copytree(sources, folder, dirs_exist_ok=True, copy_function=shutil.copy)
        (folder / "Cargo.lock").unlink(missing_ok=True)
        argv = [
            *(cargo, "build", "--release", "--offline", "--quiet"),
            f"--manifest-path={folder / 'Cargo.toml'}",
            f"--target-dir={folder / 'target'}",
            '--config=source.crates-io.replace-with="debian"',
            f'--config=source.debian.directory="{DEBIAN_CRATES}"',
        ]
        output_of(Command(argv), seconds=BUILD_LIMIT_S)

    files = [sources / "Cargo.toml", *sources.glob("src/*.rs")]
    folder = _cached(build, "tokio", files, [rust, *crates], make)
    locked = (folder / "Cargo.lock").read_text().partition('name = "tokio"')[2]
    return Command([str(folder / "target/release/peer")], f"{version_in(locked)} (Rust {rust})")
