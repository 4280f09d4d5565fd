"""Real servers on loopback. Each is one process, run as whoever runs the tests."""
import contextlib
import os
import shutil
import socket
import subprocess

from command import wait_until

NGINX_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr notice;
events {{ worker_connections 1000; }}
http {{
    access_log off;
    sendfile on;
    directio 1g;  # or the holes of a sparse file would fill the page cache
    output_buffers 1 1m;
    keepalive_requests 10000;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} backlog=1024;
        root site;
        location /tiny/ {{ return 200 "tiny"; }}
        location /none/ {{ return 404; }}
    }}
}}
"""


def find_program(name, package):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    assert path, f"{name} is missing: install the package {package}"
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(command, log, is_ready):
    with log.open("w") as output, subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_ready())
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.kill()


class Nginx:
    """Serves the folder `site`, four bytes for anything under /tiny/, and 404 under /none/."""

    def __init__(self, prefix):
        self.prefix, self.site, self.port = prefix, prefix / "site", free_port()
        self.origin, self.folder = f"http://127.0.0.1:{self.port}", f"127.0.0.1_{self.port}"

    def running(self):
        self.site.mkdir()
        (self.prefix / "nginx.conf").write_text(NGINX_CONFIG.format(port=self.port))
        command = [find_program("nginx", "nginx"), "-p", self.prefix, "-c", "nginx.conf",
                   "-e", "stderr"]
        return running(command, self.prefix / "log", (self.prefix / "nginx.pid").exists)


class Dnsmasq:
    """Every name under site.test is 127.0.0.1, and no other exists. It has no upstream."""

    def __init__(self, folder):
        self.log, self.port = folder / "log", free_port()
        self.address = f"127.0.0.1:{self.port}"

    def running(self):
        command = [find_program("dnsmasq", "dnsmasq-base"), "--no-daemon", "--no-resolv",
                   "--no-hosts", f"--conf-file={os.devnull}", "--log-facility=-",
                   "--bind-interfaces", "--listen-address=127.0.0.1", f"--port={self.port}",
                   "--address=/site.test/127.0.0.1", "--local=/#/"]
        return running(command, self.log, lambda: "started" in self.log.read_text())
