"""nginx in a network namespace of its own, for sites that link to the internet."""
import contextlib
import os
import subprocess

import pytest

from daemons import NGINX_CONFIG, find_program, running

PUBLIC = "203.0.113.1"  # reserved for examples, and here on the namespace's loopback
SERVER = """
    log_format address $server_addr;
    types { text/html html; text/css css; image/svg+xml svg; image/png png; text/javascript js; }
    server { listen 80; root site; access_log asked address; }
"""


class Island:
    """Serves the folder `site` on port 80. `enter` is a command that runs its arguments there."""

    def __init__(self, prefix):
        self.prefix, self.site = prefix, prefix / "site"

    @property
    def addresses_asked(self):
        return set((self.prefix / "asked").read_text().split())

    @contextlib.contextmanager
    def running(self):
        unshare = ["unshare", "--map-root-user", "--net"]
        trial = subprocess.run([*unshare, "true"], capture_output=True, text=True)
        if trial.returncode:
            pytest.skip(f"cannot make a network namespace: {trial.stderr.strip()}")
        self.site.mkdir(parents=True)
        (self.prefix / "nginx.conf").write_text("user root;" + NGINX_CONFIG.format(servers=SERVER))
        ip, pid = find_program("ip", "iproute2"), self.prefix / "nginx.pid"
        script = f'{ip} link set lo up && {ip} address add {PUBLIC}/32 dev lo && exec "$@"'
        command = [*unshare, "sh", "-c", script, "sh", find_program("nginx", "nginx"),
                   "-p", self.prefix, "-c", "nginx.conf", "-e", "stderr"]
        with running(command, self.prefix / "log", lambda: pid.exists() and os.path.getsize(pid)):
            self.enter = ["nsenter", "--user", "--net", "--preserve-credentials",
                          "--target", pid.read_text().strip()]
            yield self
