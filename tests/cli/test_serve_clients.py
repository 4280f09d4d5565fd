"""Real clients against gyre serve, plain and over TLS."""
import random
import re
import subprocess

import pytest

from browser import Browser
from command import PATIENCE, environment
from daemons import find_program
from files import put
from serving import serving

FILES = {"small": random.Random(1).randbytes(1000), "large": random.Random(2).randbytes(300_000)}
PAGE = b"""<!doctype html><link rel=stylesheet href=style.css><img src=dot.svg><img src=absent.png>
<script type=module src=main.mjs></script><p id=out></p>"""
SCRIPT = """out.textContent = "café " + getComputedStyle(out).color + document.images[0].width"""


@pytest.fixture(params=["http", "https"])
def site(request, gyre, backend, here, certificates):
    for name, contents in FILES.items():
        put(here / name, contents)
    with serving(gyre, backend,
                 certificates=certificates if request.param == "https" else None) as running:
        assert running.url.startswith(request.param + "://127.0.0.1:")
        yield running


def run(program, package, *args):
    done = subprocess.run([find_program(program, package), *args], env=environment(),
                          capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_http_client(site):
    for name, contents in FILES.items():
        assert site.get("/" + name).body == contents
        assert site.get("/" + name, Range="bytes=-900").body == contents[-900:]


def test_curl_reuses_its_connection_resumes_and_revalidates(site, tmp_path, trust):
    def curl(*args):
        return run("curl", "curl", "-q", "-sS", *trust.split("=", 1), "--output-dir", tmp_path,
                   "--remote-name-all", "-w", "%{http_code}/%{num_connects} ", *args)

    assert curl(site.url + "small", site.url + "large") == "200/1 200/0 "
    assert {name: (tmp_path / name).read_bytes() for name in FILES} == FILES
    put(tmp_path / "large", FILES["large"][:12_345])
    assert curl("-C", "12345", "--etag-save", tmp_path / "tag", site.url + "large") == "206/1 "
    assert (tmp_path / "large").read_bytes() == FILES["large"]
    assert curl("--etag-compare", tmp_path / "tag", site.url + "large") == "304/1 "


def test_wrk(site):
    report = run("wrk", "wrk", "-t1", "-c8", "-d1s", "--timeout", f"{PATIENCE}s",
                 site.url + "small")
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0
    assert "Socket errors" not in report and "Non-2xx" not in report


def test_h2load_pipelining(site):
    report = run("h2load", "nghttp2-client", "--h1", "-n400", "-c4", "-m10",
                 *(site.url + name for name in FILES))
    assert "400 succeeded, 0 failed" in report and "400 2xx" in report
    assert f"({200 * sum(map(len, FILES.values()))}) data" in report


def test_chromium(gyre, here, tmp_path, certificates, uring_refusal):
    """One test for every kind of server, as the browser is slow to start."""
    put(here / "app/index.html", PAGE)
    put(here / "app/style.css", b"p { color: #010203 }")
    put(here / "app/dot.svg", b'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>')
    put(here / "app/main.mjs", f"onload = () => {SCRIPT}".encode())
    name = put(here / "list/<img src=x> & é#?", b"").name
    with Browser(tmp_path / "profile", certificates.key) as browser:
        for backend in ["epoll"] if uring_refusal else ["epoll", "uring"]:
            for tls in (None, certificates):
                with serving(gyre, backend, certificates=tls) as site:
                    page = browser.open(site.url + "app")
                    assert "café rgb(1, 2, 3)7" in page.dom
                    assert page.failed == [site.url + "app/absent.png"] and len(page.loaded) == 4
                    assert browser.evaluate("""fetch("/list/").then(r => r.text()).then(text => {
                        const links = new DOMParser().parseFromString(text, "text/html").links;
                        return fetch("/list/" + links[1].getAttribute("href"))
                            .then(r => [links[1].textContent, r.status]);
                    })""") == [name, 200]
    if uring_refusal:
        pytest.skip("only epoll was tested: " + uring_refusal)
