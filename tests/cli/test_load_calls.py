"""What keeps gyre load from running, and what it says then."""
import subprocess
import sys

import pytest


def under_ulimit(flags):
    return ["sh", "-c", f'ulimit {flags} && exec "$@"', "sh"]


@pytest.mark.parametrize("words, message", [
    ("", "give one URL"),
    ("URL URL", "give one URL"),
    ("ftp://127.0.0.1/", "http://, https:// or tcp://"),
    ("tcp://127.0.0.1", "port"),
    ("TCP -X GET", "do not go with tcp://"),
    ("URL -c0", "-c"),
    ("URL -d0", "above 0"),
    ("URL -d1 -n1", "only one"),
    ("URL -n1.5", "whole number"),
    ("URL -n-1", "whole number"),
    ("URL --rate 0", "requests a second"),
    ("URL --rate nan", "requests a second"),
    ("URL --pipeline 10001", "from 1 to 10000,"),
    ("URL -X a/b", "a method"),
    ("URL -H Content-Length:1", "Name: value"),
    ("URL --body a --body-file b", "only one"),
    ("URL --body-file absent", "cannot read 'absent'"),
    ("TLS --cacert absent", "--cacert 'absent'"),
    ("URL --resolve nonsense", "HOST:PORT:ADDRESS"),
])
def test_a_wrong_call_is_explained(gyre, refusing_url, words, message):
    urls = {"URL": refusing_url, "TCP": refusing_url.replace("http", "tcp"),
            "TLS": refusing_url.replace("http", "https")}
    outcome = gyre.run("load", *(urls.get(word, word) for word in words.split()), status=2)
    assert message in outcome.err and not outcome.out


def test_a_server_that_is_not_there(gyre, backend, refusing_url):
    outcome = gyre.run("load", "--backend", backend, refusing_url, status=1)
    assert "cannot connect: Connection refused" in outcome.err and not outcome.out


def test_it_raises_its_descriptor_limit(gyre, backend, nginx):
    report = gyre.run("load", "--backend", backend, "--json", "-c300", "-n300",
                      nginx.origin + "/tiny/", under=under_ulimit("-Sn 64")).only
    assert (report["connections"], report["errors"]) == (300, 0)


def test_a_hard_limit_that_is_too_low_is_named_before_connecting(gyre, server):
    outcome = gyre.run("load", "-c300", server.url("/"), under=under_ulimit("-n 64"), status=2)
    assert "the hard limit (ulimit -Hn) is 64" in outcome.err and not server.connections


WITH_TWENTY_PORTS = """
import fcntl, socket, struct, subprocess, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
with open("/proc/sys/net/ipv4/ip_local_port_range", "w") as ports:
    ports.write("40000 40019")
with socket.create_server(("127.0.0.1", 80), backlog=100):
    sys.exit(subprocess.call(sys.argv[1:]))
"""


def test_running_out_of_ports_is_named(gyre, backend):
    under = ["unshare", "--map-root-user", "--net", sys.executable, "-c", WITH_TWENTY_PORTS]
    if subprocess.run([*under, "true"], capture_output=True).returncode:
        pytest.skip("cannot set up a network namespace here")
    outcome = gyre.run("load", "--backend", backend, "-c50", "http://127.0.0.1/", under=under,
                       status=1)
    assert "of 50 connections open: out of ephemeral ports" in outcome.err
    assert "net.ipv4.ip_local_port_range" in outcome.err


def test_results_that_cannot_be_written_are_a_failure(gyre, nginx):
    with open("/dev/full", "wb") as full:
        outcome = gyre.run("load", "-n1", nginx.origin + "/tiny/", stdout=full, status=1)
    assert "cannot write the results: No space" in outcome.err
