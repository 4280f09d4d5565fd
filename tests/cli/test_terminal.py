"""What a person sees."""
import os
import re
import select
import termios
import threading
import time

import pytest

from command import PATIENCE, finish
from scripted import head, once_set, response

LIVE_LINE = r"\r([^\r\n\x1b]*)\x1b\[K"
SUMMARY = r"\d+ fetched, \d+ failed; [\d.]+ \w?B in [\d.]+ s \(\d+ URLs/s, [\d.]+ \w?B/s\)"


class Terminal:
    def __init__(self):
        self.screen, self.device = os.openpty()
        self.shown = b""

    def start(self, fetch, *args, columns=100, **options):
        termios.tcsetwinsize(self.device, (24, columns))
        process = fetch.start(*args, stdout=self.device, stderr=self.device, **options)
        os.close(self.device)
        return process

    def read(self, until=None):
        """Reads until the pattern shows, or else to the end."""
        while not (until and re.search(until, self.shown.decode(errors="replace"))):
            assert select.select([self.screen], [], [], PATIENCE)[0]
            try:
                self.shown += os.read(self.screen, 65536)
            except OSError:  # the program has ended
                assert not until, self.shown
                break
        return self.shown.decode()


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    os.close(terminal.screen)


def test_the_live_line_shows_progress_and_gives_way_to_the_summary(fetch, server, terminal):
    seen = threading.Event()
    process = terminal.start(fetch, server.url("/a", response(bytes(2000))),
                             server.url("/b", response(b"", 404)),
                             server.url("/c", once_set(seen, response(b""))))
    terminal.read(r"\r2/3 done, 1 failed, \d+ URLs/s, 2.0 kB at [\d.]+ k?B/s, ETA [\d.]+ s\x1b")
    seen.set()
    assert re.search(rf"\r\x1b\[K{SUMMARY}\r\n$", terminal.read())
    finish(process, 1)


def test_the_live_line_fits_a_narrow_window(fetch, server, terminal):
    terminal.start(fetch, server.url("/a", head(2000) + bytes(1000)), columns=20)
    assert re.findall(LIVE_LINE, terminal.read(LIVE_LINE))[0] == "0/1 done, 0 failed,"


def test_one_body_has_an_eta_by_its_length(fetch, server, terminal):
    terminal.start(fetch, server.url("/a", head(2000) + bytes(1000)))
    terminal.read(r"0/1 done, .* 1.0 kB at .*, ETA [\d.]+ s")


def slow(request):
    time.sleep(0.25)  # long enough for two redraws
    request.send(response(b"ok"))


def test_a_pipe_gets_only_the_summary(fetch, server):
    assert re.fullmatch(SUMMARY + "\n", fetch.run(server.url("/a", slow)).err)


@pytest.mark.parametrize("flags, env, pattern", [
    (["-q"], {}, ""),
    ([], {"TERM": "dumb"}, SUMMARY + "\r\n"),
    (["-o", "-"], {}, "ok" + SUMMARY + "\r\n"),
], ids=["quiet", "dumb", "body"])
def test_no_live_line_where_it_would_be_in_the_way(fetch, server, terminal, flags, env, pattern):
    process = terminal.start(fetch, *flags, server.url("/a", slow), env=env)
    assert re.fullmatch(pattern, terminal.read())
    finish(process)


@pytest.mark.parametrize("flags", [["-v"], ["--report", "-"]], ids=["verbose", "report"])
def test_no_escape_code_comes_from_a_server_or_a_list(fetch, here, server, terminal, flags):
    codes = "\x1b]0;title\x07\x1b[31m\u009b31m\x08"
    lines = [codes, server.url("/" + codes + "x"), server.url("/%1b[31m%c2%9b%07"),
             server.url("/reason", f"HTTP/1.1 404 {codes}\r\nContent-Length: 0\r\n\r\n".encode()),
             server.url("/start", f"{codes}\r\n\r\n".encode())]
    (here / "list").write_bytes("\n".join(lines).encode())
    process = terminal.start(fetch, "-i", "list", *flags)
    shown = re.sub(LIVE_LINE, "", terminal.read())
    finish(process, 1)
    assert "\\x1b]0;title\\x07" in shown and "2 fetched, 3 failed" in shown
    assert shown.replace("\r\n", "").isprintable()
