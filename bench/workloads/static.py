"""File servers under load/files.c, which checks every byte."""

import os
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from random import Random

from bench.driver.locate import in_build, on_path
from bench.driver.model import Command, Failed, Run, Sample, Settings, Size, Workload
from bench.driver.process import Process, output_of
from bench.workloads.h2load import serving_cost
from bench.workloads.nginx import free_port, make_certificate, nginx_version, wait_until

CONNECTIONS = 100

# With open_file_cache, nginx looks at a file again only after a minute.
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 512; }}
http {{
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    access_log off;
    keepalive_requests 10000000;
    open_file_cache max=2000;
    sendfile {sendfile};
    tcp_nopush {sendfile};
    server {{
        listen 127.0.0.1:{port} backlog=4096 {ssl};
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        ssl_protocols TLSv1.3;
        root www;
    }}
}}
"""
H2O_NO_OCSP = "ocsp-update-interval: 0"
H2O = """
num-threads: 1
listen: {{host: 127.0.0.1, port: {port}{ssl}}}
hosts: {{default: {{paths: {{/: {{file.dir: "{root}"}}}}}}}}
"""


def nginx(build: Path) -> Command:
    return Command([on_path("nginx"), "-e", "stderr"], nginx_version())


def _configure(prefix: Path, port: int, secure: bool = False) -> dict[str, object]:
    """Writes every server's configuration, and gives what their commands may refer to."""
    root = prefix / "www"
    certificate, key = prefix / "certificate.pem", prefix / "key.pem"
    h2o_ssl = f", ssl: {{certificate-file: {certificate}, key-file: {key}, {H2O_NO_OCSP}}}"
    texts = {
        "nginx.conf": NGINX.format(port=port, sendfile="off", ssl="ssl" * secure),
        "sendfile.conf": NGINX.format(port=port, sendfile="on", ssl="ssl" * secure),
        # Root would otherwise become nobody, who cannot enter the folder.
        "h2o.conf": H2O.format(port=port, root=root, ssl=h2o_ssl * secure)
        + ("user: root" if os.geteuid() == 0 else ""),
    }
    for name, text in texts.items():
        (prefix / name).write_text(text)
    return {"prefix": prefix, "root": root, "address": f"127.0.0.1:{port}",
            "certificate": certificate, "key": key, **{name: prefix / name for name in texts}}


def _await_listening(server: Process, port: int) -> None:
    def accepts() -> bool:
        server.check_running()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    if not wait_until(accepts):
        raise Failed("the server did not start")


@contextmanager
def _site(sizes: Mapping[str, int]) -> Iterator[Path]:
    """Gives a folder with the files below www, and a certificate."""
    with tempfile.TemporaryDirectory(prefix="gyre-bench-") as folder:
        make_certificate(Path(folder, "certificate.pem"))
        for name, size in sizes.items():
            (file := Path(folder, "www", name)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(Random(name).randbytes(size))
        yield Path(folder)


def static_files(
    sizes: Mapping[str, int], requests: Size, connections: int = CONNECTIONS
) -> Workload:
    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        load, count = in_build("bench/load_files")(settings.build), requests.under(settings)

        def run(command: Command) -> Sample:
            port = free_port()
            command = command.filled(**_configure(prefix, port))
            with Process(command, settings.measured_core) as server:
                _await_listening(server, port)
                client = load.with_arguments(port, server.pid, connections, count, root, *sizes)
                return Sample.from_report(output_of(client, settings.other_core), count)

        with _site(sizes) as prefix:
            root = prefix / "www"
            yield run

    return workload


def secure_file(size: int, requests: Size, options: str = "") -> Workload:
    """One file over TLS, under h2load. The server also gets a {certificate} and a {key}."""

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        def run(command: Command) -> Sample:
            port = free_port()
            command = command.filled(**_configure(prefix, port, secure=True))
            with Process(command, settings.measured_core) as server:
                _await_listening(server, port)
                url = f"https://127.0.0.1:{port}/file.bin"
                return serving_cost(server.pid, url, size, requests, settings, options.split())

        with _site({"file.bin": size}) as prefix:
            yield run

    return workload


def site_of(count: int, largest_shift: int = 16) -> dict[str, int]:
    """Files two folders deep, with sizes spread evenly by magnitude from 256 B up."""
    random = Random(0)
    return {f"part{n % 7}/chapter{n % 31}/page{n}.html": int(2 ** random.uniform(8, largest_shift))
            for n in range(count)}
