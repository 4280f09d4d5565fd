"""`gyre info`, and the choice of a back end and its features."""
import errno
import pathlib
import platform
import random
import sys

import pytest

from files import saved
from scripted import response

FEATURES = ["defer-taskrun", "coop-taskrun", "multishot", "recv-limit", "pwait2", "guard-advice"]
TIERS = ["recv-limit", "defer-taskrun", "defer-taskrun,multishot", ",".join(FEATURES)]


def info(gyre, *args, **options):
    run = gyre.run("info", *args, **options)
    assert run.err == ""
    return dict(line.split(": ", 1) for line in run.out.decode().splitlines())


def denied(error):
    return [sys.executable, pathlib.Path(__file__).with_name("deny_uring.py"), str(error)]


def test_info_describes_this_machine(gyre, backend):
    facts = info(gyre, "--backend", backend, under=["sh", "-c", 'ulimit -n 99; exec "$@"', "sh"])
    assert set(facts.pop("features").split()) <= {*FEATURES, "none"}
    assert facts == {
        "version": gyre.run("--version").out.decode().split()[1],
        "kernel": f"{platform.release()} {platform.machine()}",
        "backend": backend,
        "reason": "it was asked for",
        "descriptors": "99, and at most 99",
    }


def test_the_option_outranks_the_variable(gyre, backend):
    assert info(gyre, env={"GYRE_BACKEND": backend})["backend"] == backend
    assert info(gyre, "--backend=epoll", env={"GYRE_BACKEND": backend})["backend"] == "epoll"
    assert info(gyre, "--backend=auto", env={"GYRE_BACKEND": backend}) == info(gyre)


@pytest.mark.parametrize("name", ["GYRE_BACKEND", "GYRE_DISABLE"])
def test_an_unknown_word_in_a_variable(gyre, name):
    assert name in gyre.run("info", env={name: "nonsense"}, status=2).err


def test_auto_takes_uring_only_with_multishot(gyre, uring):
    has_multishot = "multishot" in info(gyre, "--backend=uring")["features"]
    assert info(gyre)["backend"] == ("uring" if has_multishot else "epoll")
    facts = info(gyre, env={"GYRE_DISABLE": "multishot"})
    assert facts["backend"] == "epoll" and "lacks multishot" in facts["reason"]


@pytest.mark.parametrize("error, reason", [(errno.EPERM, "denied"), (errno.ENOSYS, "missing")])
def test_auto_falls_back_where_uring_is_blocked(gyre, server, error, reason):
    facts = info(gyre, under=denied(error))
    assert facts["backend"] == "epoll" and facts["reason"].startswith(f"io_uring is {reason}")
    assert gyre.run("fetch", "-o", "-", server.url("/a"), under=denied(error)).out == b"/a"


@pytest.mark.parametrize("error", [errno.EPERM, errno.ENOSYS])
def test_asking_for_uring_where_it_is_blocked_is_an_error(gyre, server, error):
    for args, env in ((["info", "--backend=uring"], {}),
                      (["fetch", "--backend=uring", server.url("/a")], {}),
                      (["fetch", server.url("/a")], {"GYRE_BACKEND": "uring"})):
        run = gyre.run(*args, env=env, under=denied(error), status=2)
        assert "io_uring is not available here" in run.err
    assert not server.requests


@pytest.mark.parametrize("tier", TIERS)
def test_each_tier_is_obeyed_and_fetches(gyre, fetch, backend, here, server, tier):
    env = {"GYRE_DISABLE": tier}
    assert not set(info(gyre, "--backend", backend, env=env)["features"].split()) & set(
        tier.split(","))
    bodies = {n: random.Random(n).randbytes(3 ** n) for n in range(15)}
    fetch(*(server.url(f"/{n}", response(body)) for n, body in bodies.items()), env=env)
    assert saved(here) == {f"{server.folder}/{n}": body for n, body in bodies.items()}
