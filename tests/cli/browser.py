"""Headless Chromium, driven over its DevTools pipe. It looks up no name, and can reach only
127.0.0.1 and files.

    with Browser(tmp_path / "profile") as browser:
        page = browser.open("file:///site/index.html")
        assert "Welcome" in page.dom and page.failed == []
"""
import base64
import contextlib
import hashlib
import itertools
import json
import os
import select
import signal
import subprocess
from dataclasses import dataclass

from command import PATIENCE
from daemons import find_program

FLAGS = [
    "--headless", "--remote-debugging-pipe", "--no-first-run", "--disable-gpu", "--disable-quic",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-extensions", "--disable-default-apps", "--disable-dev-shm-usage",
    "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-site-isolation-trials",  # so that a tab hears of its frames' requests too
    "--no-startup-window",
]
PIPES_AS_3_AND_4 = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]


@dataclass
class Resource:
    url: str  # as first requested, before any redirect
    kind: str  # Document, Stylesheet, Image, Script, Font, Fetch and so on
    status: int = 0
    error: str = "unfinished"

    @property
    def loaded(self):
        return not self.error and self.status < 400


@dataclass
class Page:
    dom: str  # as HTML, after the load event
    resources: list  # the page itself comes first; the icon that a browser guesses at is left out

    @property
    def loaded(self):
        return [resource.url for resource in self.resources if resource.loaded]

    @property
    def failed(self):
        return [resource.url for resource in self.resources if not resource.loaded]


def key_fingerprint(private_key):
    public = subprocess.check_output(
        [find_program("openssl", "openssl"), "pkey", "-in", private_key, "-pubout",
         "-outform", "der"])
    return base64.b64encode(hashlib.sha256(public).digest()).decode()


class Browser:
    """Keeps its state in the new folder `profile`. It trusts any server that holds `trusted_key`.
    Starting takes about a second, so share one among tests."""

    def __init__(self, profile, trusted_key=None):
        profile.mkdir()
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        if trusted_key:
            flags.append(f"--ignore-certificate-errors-spki-list={key_fingerprint(trusted_key)}")
        self._log = profile / "log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*PIPES_AS_3_AND_4, find_program("chromium", "chromium"), *flags],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True,
                env={"PATH": os.environ["PATH"], "HOME": str(profile)})
        self._ids, self._unread = itertools.count(1), b""
        self._tab = self._session = None
        self._resources, self._loaded_documents = {}, set()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        """Chromium leaves once its pipe closes, and then removes its temporary files."""
        with self._process as process:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.close()
            try:
                process.wait(PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)

    def open(self, url):
        """Loads `url` in a new tab, and waits for all that it has requested by its load event."""
        self._replace_tab()
        navigation = self._call("Page.navigate", url=url)
        while "errorText" not in navigation and (
                navigation["loaderId"] not in self._loaded_documents):
            self._receive()
        while any(resource.error == "unfinished" for resource in self._resources.values()):
            self._receive()
        resources = list(self._resources.values())
        if "errorText" in navigation:
            return Page("", resources[:1])
        return Page(self.evaluate("document.documentElement.outerHTML"), resources)

    def evaluate(self, script):
        """The value of some JavaScript in the page that is open. A promise is awaited."""
        answer = self._call("Runtime.evaluate", expression=script, awaitPromise=True,
                            returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def _replace_tab(self):
        old, self._session, self._resources = self._tab, None, {}
        self._tab = self._call("Target.createTarget", url="about:blank")["targetId"]
        if old:
            self._call("Target.closeTarget", targetId=old)
        self._session = self._call("Target.attachToTarget", targetId=self._tab,
                                   flatten=True)["sessionId"]
        self._call("Network.enable")
        self._call("Page.enable")
        self._call("Page.setLifecycleEventsEnabled", enabled=True)

    def _call(self, method, **parameters):
        call = {"id": next(self._ids), "method": method, "params": parameters}
        if self._session:
            call["sessionId"] = self._session
        self._process.stdin.write(json.dumps(call).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != call["id"]:
            pass
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        pipe = self._process.stdout.fileno()
        while b"\0" not in self._unread:
            assert select.select([pipe], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(pipe, 1 << 20)
            assert more, "Chromium has ended: " + self._log.read_text()[-2000:]
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message and self._session and message.get("sessionId") == self._session:
            self._note(message["method"], message["params"])
        return message

    def _note(self, event, details):
        resource = self._resources.get(details.get("requestId"))
        if event == "Page.lifecycleEvent" and details["name"] == "load":
            self._loaded_documents.add(details["loaderId"])
        elif event == "Network.requestWillBeSent" and not resource:
            url, kind = details["request"]["url"], details.get("type", "Other")
            if not (kind == "Other" and url.endswith("/favicon.ico")):
                self._resources[details["requestId"]] = Resource(url, kind)
        elif event == "Network.responseReceived" and resource:
            resource.status = details["response"]["status"]
        elif event == "Network.loadingFinished" and resource:
            resource.error = ""
        elif event == "Network.loadingFailed" and resource:
            resource.error = details["errorText"] or "failed"
