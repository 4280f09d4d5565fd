"""Runs build tools as a user would, and describes what they install."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
EXAMPLES = CHECKOUT / "docs/examples"
QUICKLY = ["-Doptimization=0", "-Dwerror=true"]


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def environment(**variables):
    return {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8",
            **{name: str(value) for name, value in variables.items()}}


def run(*command, cwd=None, stdin=None, **variables):
    """Returns the output of a command that must succeed. Capitals name variables to set."""
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=environment(**variables),
                          input=stdin, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


class Prefix:
    def __init__(self, path):
        self.path, self.lib, self.command = path, path / "lib", path / "bin/gyre"

    @classmethod
    def install(cls, source, path, *options, **variables):
        build = source / "build"
        log = run("meson", "setup", build, source, "--prefix", path, "--libdir=lib", *QUICKLY,
                  *options, **variables)
        assert "WARNING" not in log and "DEPRECATION" not in log, log
        run("meson", "install", "-C", build, **variables)
        return cls(path)

    @property
    def files(self):
        return {str(file.relative_to(self.path)) for file in self.path.rglob("*")
                if not file.is_dir()}

    @property
    def headers(self):
        return sorted(name.removeprefix("include/") for name in self.files if name.endswith(".h"))

    def flags(self, *arguments):
        return run("pkg-config", "--cflags", "--libs", *arguments,
                   PKG_CONFIG_PATH=self.lib / "pkgconfig").split()
