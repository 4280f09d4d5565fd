"""HTTP clients against nginx.

A command gets the URLs as {list}, one to a line, or as {curl_config}. One that takes {directory}
must save every file there; likewise in {tar}, {warc} or {warc.gz}: {archive} with an ending.
Over TLS it gets the server's {certificate}. {size} is that of every body, once decoded.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import PurePosixPath

from bench.driver.model import Command, Run, Sample, Settings, Workload
from bench.driver.process import output_of, usage_of
from bench.workloads.nginx import loopback_hosts, running_nginx
from bench.workloads.saved import expecting_files
from bench.workloads.sites import COMPRESSORS, Site

ARCHIVES = ["tar", "warc", "warc.gz"]

# Runs a command on a core, for a number of URLs.
Timing = Callable[[Command, int, int], Sample]


def whole_process(command: Command, core: int, urls: int) -> Sample:
    """For commands, whose users pay for start-up and exit too."""
    usage = usage_of(command, core)
    return Sample(usage.cpu_ns / urls, usage.wall_ns / urls)


def own_report(command: Command, core: int, urls: int) -> Sample:
    """For libraries, timed from the first request to the last response."""
    return Sample.from_report(output_of(command, core), urls)


def fetch(
    site: Site, timing: Timing, secure: bool = False, hosts: int = 1, again: bool = False
) -> Workload:
    """The URLs take turns among the hosts. `again` times a second run, which must only revalidate.
    """

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        with running_nginx(settings.other_core, hosts) as nginx:
            files = site(nginx.root, settings)
            sizes = {path: file.stat().st_size for path, file in files.items()}
            originals = {
                PurePosixPath(path).name: file.with_suffix("") if file.suffix[1:] in COMPRESSORS
                else file for path, file in files.items()
            }
            size = next(iter(originals.values())).stat().st_size
            scheme, port = ("https", nginx.tls_port) if secure else ("http", nginx.port)
            urls = [f"{scheme}://{host}:{port}{path}"
                    for path, host in zip(files, cycle(loopback_hosts(hosts)))]
            url_list, curl_config = nginx.prefix / "urls.txt", nginx.prefix / "urls.curl"
            url_list.write_text("".join(f"{url}\n" for url in urls))
            curl_config.write_text("".join(f"url = {url}\n" for url in urls))

            def run(command: Command) -> Sample:
                command = command.filled(
                    list=url_list, curl_config=curl_config, certificate=nginx.certificate, size=size
                )
                with ExitStack() as checks:
                    if any(f"{{{name}}}" in command.argv for name in ["directory", *ARCHIVES]):
                        directory = checks.enter_context(expecting_files(originals))
                        archives = {name: directory / f"archive.{name}" for name in ARCHIVES}
                        command = command.filled(
                            directory=directory, archive=directory / "archive", **archives
                        )
                    if again:
                        with nginx.expecting(sizes):
                            usage_of(command, settings.measured_core)
                    checks.enter_context(
                        nginx.expecting(dict.fromkeys(sizes, 0), 304) if again
                        else nginx.expecting(sizes)
                    )
                    sample = timing(command, settings.measured_core, len(urls))
                return sample

            yield run

    return workload
