"""Real servers on loopback. Each is one process, run as whoever runs the tests."""
import collections
import contextlib
import os
import pathlib
import random
import shutil
import socket
import subprocess

from command import wait_until

NGINX_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr notice;
events {{ worker_connections 3000; }}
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
{servers}
}}
"""
PLAIN_SERVER = """
    server {{
        listen 127.0.0.1:{port} backlog=1024;
        root site;
        location /tiny/ {{ return 200 "tiny"; }}
        location /none/ {{ return 404; }}
    }}
"""
TLS_SERVER = """
    server {{
        listen 127.0.0.1:{port} ssl http2 backlog=1024;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate {certificate};
        ssl_certificate_key {key};
        root site;
        location /tiny/ {{ return 200 "tiny"; }}
        location /protocol {{ return 200 $server_protocol; }}
        location /connection/ {{ return 200 $connection; }}
        location /name {{ return 200 $ssl_server_name; }}
        location /client {{ return 200 $ssl_client_s_dn; }}
        location /gzip/ {{ gzip on; gzip_types *; }}
        {extra}
    }}
"""
TINYPROXY_CONFIG = """
Listen 127.0.0.1
Port {port}
Allow 127.0.0.1
Filter "{filter}"
FilterDefaultDeny Yes
LogLevel Info
MaxClients 50
Timeout 60
{extra}
"""


def find_program(name, package):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    assert path, f"{name} is missing: install the package {package}"
    return path


claims = collections.deque()


def claim(port):
    """Keeps the other test processes from choosing it, for this one's next 32 choices."""
    with contextlib.ExitStack() as held:
        mark = held.enter_context(socket.socket(socket.AF_UNIX))
        mark.bind(f"\0gyre-test-port-{port}")
        for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM:
            with socket.socket(type=kind) as probe:
                probe.bind(("127.0.0.1", port))
        claims.append(held.pop_all())
    if len(claims) > 32:
        claims.popleft().close()


def free_port():
    """It is below those that the kernel hands out, so no client takes it before the server does."""
    handed_out = pathlib.Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()
    below = range(1024, int(handed_out[0]))
    choices = below if len(below) > 1000 else range(1024, 65536)
    for port in random.SystemRandom().choices(choices[-20_000:], k=100):
        with contextlib.suppress(OSError):
            claim(port)
            return port
    raise AssertionError("no port is free")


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

    def servers(self):
        return PLAIN_SERVER.format(port=self.port)

    def running(self):
        self.site.mkdir()
        (self.prefix / "nginx.conf").write_text(NGINX_CONFIG.format(servers=self.servers()))
        command = [find_program("nginx", "nginx"), "-p", self.prefix, "-c", "nginx.conf",
                   "-e", "stderr"]
        return running(command, self.prefix / "log", (self.prefix / "nginx.pid").exists)


class SecureNginx(Nginx):
    """Speaks TLS and HTTP/2, on a port for each kind of certificate, on one ("picky") that demands
    a client's, and on one ("brief") that takes 20 requests a connection."""

    def __init__(self, prefix, certificates):
        super().__init__(prefix)
        self.certificates = certificates
        self.kinds = {name: (name, "")
                      for name in ("good", "expired", "self-signed", "wrong-name")}
        self.kinds["picky"] = (
            "good", f"ssl_verify_client on; ssl_client_certificate {certificates.authority};")
        self.kinds["brief"] = ("good", "keepalive_requests 20;")
        self.ports = {kind: free_port() for kind in self.kinds}

    def url(self, target, kind="good", host="127.0.0.1"):
        return f"https://{host}:{self.ports[kind]}{target}"

    def servers(self):
        return "".join(
            TLS_SERVER.format(port=self.ports[kind], certificate=self.certificates.path(name),
                              key=self.certificates.key, extra=extra)
            for kind, (name, extra) in self.kinds.items())


class Tinyproxy:
    """Serves only 127.0.0.1, and connects only to it, so it looks no name up."""

    def __init__(self, folder, extra=""):
        self.folder, self.extra, self.log, self.port = folder, extra, folder / "log", free_port()
        self.address = f"127.0.0.1:{self.port}"

    def running(self):
        (self.folder / "filter").write_text("^127\\.0\\.0\\.1$\n")
        (self.folder / "config").write_text(TINYPROXY_CONFIG.format(
            port=self.port, filter=self.folder / "filter", extra=self.extra))
        command = [find_program("tinyproxy", "tinyproxy-bin"), "-d", "-c", self.folder / "config"]
        return running(command, self.log, lambda: "Accepting connections" in self.log.read_text())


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
