"""Finds programs that need no building by the driver."""

import os
import re
import shutil
import sys
from pathlib import Path

from bench.driver.model import Command, Failed, Locator, Missing
from bench.driver.process import output_of

PEERS = Path(__file__).resolve().parent.parent / "peers"


def on_path(name: str) -> str:
    """Also looks in the sbin folders, which an ordinary user's PATH may lack."""
    path = shutil.which(name) or shutil.which(name, path="/usr/local/sbin:/usr/sbin")
    if not path:
        raise Missing(f"no {name} on PATH")
    return os.path.abspath(path)


def version_in(text: str) -> str:
    match = re.search(r"\d+(\.\d+)+", text)
    return match[0] if match else "unknown"


def in_build(path: str) -> Locator:
    def locate(build: Path) -> Command:
        if not (build / path).is_file():
            raise Missing(f"{build / path} is not built")
        return Command([str(build / path)])

    return locate


def installed(name: str) -> Locator:
    def locate(build: Path) -> Command:
        path = on_path(name)
        return Command([path], version_in(output_of(Command([path, "--version"]))))

    return locate


def installed_with(name: str, feature: str) -> Locator:
    """The first on PATH whose --version names the feature."""

    def locate(build: Path) -> Command:
        for path in filter(None, (shutil.which(name, path=place) for place in os.get_exec_path())):
            if feature in (text := output_of(Command([path, "--version"]))):
                return Command([path], version_in(text))
        raise Missing(f"no {name} on PATH has {feature}")

    return locate


def python_peer(script: str, module: str) -> Locator:
    def locate(build: Path) -> Command:
        ask_version = f"import {module}; print({module}.__version__)"
        try:
            version = output_of(Command([sys.executable, "-c", ask_version]))
        except Failed:
            raise Missing(f"{sys.executable} cannot import {module}") from None
        python = version_in(sys.version)
        return Command([sys.executable, str(PEERS / script)], f"{version} (Python {python})")

    return locate
