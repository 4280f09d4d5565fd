"""A run that is killed leaves only whole files, and the next one finishes its work."""
import itertools
import random
import signal
import threading

import pytest

from command import finish, wait_until
from files import as_list, put, saved
from scripted import head, response, then_stall


def body_of(target, version):
    return f"{target} {version}\n".encode() * (30_000 if target.endswith("7/b") else 50)


def kill_midway(fetch, server, listed, version, moment):
    """The kill comes at request number `moment`, while earlier bodies go to the disk."""
    numbers, reached = itertools.count(), threading.Event()

    def reply(request):
        if next(numbers) == moment:
            reached.set()
        else:
            request.send(response(body_of(request.target, version)))
    server.default = reply
    process = fetch.start("-i", listed)
    assert reached.wait(60)
    process.kill()
    finish(process, -signal.SIGKILL)


@pytest.mark.parametrize("seed", range(4))
def test_killed_twice_at_any_moment(fetch, here, server, tmp_path, seed):
    chance = random.Random(seed)
    targets = [f"/{n}{end}" for n in range(100) for end in ("", "/", "/index.html", "/b")]
    chance.shuffle(targets)
    listed = put(tmp_path / "list", as_list(map(server.url, targets)))
    owners = {}
    for version in (1, 2):
        kill_midway(fetch, server, listed, version, chance.randrange(50, len(targets)))
        for path, body in saved(here).items():
            target = body.split()[0].decode()
            assert body in (body_of(target, 1), body_of(target, 2))
            assert owners.setdefault(path, target) == target

    server.default = lambda request: request.send(response(body_of(request.target, 3)))
    paths = fetch("-i", listed).field("path")
    assert saved(here) == {paths[server.url(target)]: body_of(target, 3) for target in targets}
    assert {path: paths[server.url(target)] for path, target in owners.items()} == {
        path: path for path in owners}
    assert saved(here / ".gyre/staging") == {}


@pytest.mark.parametrize("older", [False, True], ids=["new", "update"])
def test_killed_inside_a_large_body(fetch, here, server, older):
    body, sent = random.Random(1).randbytes(1 << 20) * 48, threading.Event()
    if older:
        fetch(server.url("/big"))
    before = saved(here)

    def all_but_the_end(request):  # more than the sockets and Gyre's buffers hold together
        request.send(head(len(body)) + body[:-1])
        sent.set()
        request.answer(then_stall())
    process = fetch.start(server.url("/big", all_but_the_end))
    wait_until(sent.is_set)
    process.kill()
    finish(process, -signal.SIGKILL)
    assert saved(here) == before

    fetch(server.url("/big", response(body)))
    assert saved(here) == {f"{server.folder}/big": body}
    assert saved(here / ".gyre/staging") == {}
    (here / server.folder / "big").unlink()
