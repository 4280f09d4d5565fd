"""The flags of curl and wget, typed from habit."""
import re

import pytest

from files import saved


@pytest.mark.parametrize("command, flags, advice", [
    ("fetch", "-L", "'-L': redirects are always followed"),
    ("fetch", "-q -fsSL", "'-f': an HTTP error is always a failure"),
    ("fetch", "-qO", "'-O': --flat saves by base name"),
    ("fetch", "--head", "'--head': headers are not shown"),
    ("fetch", "--data=hush", "'--data': only GET is sent"),
    ("fetch", "-nc", "'-nc': --skip-existing"),
    ("fetch", "-r", "'-r': no range can be asked for"),
    ("crawl", "-r", "'-r': gyre crawl does that by default"),
    ("fetch", "-E c.pem", "--cert"),
    ("crawl", "-E", "--convert-links"),
    ("crawl", "--accept pdf", "cannot be picked by kind"),
    ("crawl", "-np", "'-np': gyre crawl does that by default"),
    ("crawl", "-k", "--convert-links in wget, and --insecure in curl"),
    ("crawl", "-qk", "--convert-links in wget, and --insecure in curl"),
    *(("crawl", f"-A {kinds}", "not which files to save")
      for kinds in ["pdf", "*.pdf", ".tar.gz", "odt,ods"]),
    *(("fetch", f"-d {body}", "-d names a folder")
      for body in ["user=me&password=hush", "next=/hush", '{"hush":1}', "@hush.json", "URL"]),
    *(("crawl", f"-H {rest}", "-H takes a header; gyre crawl --hosts") for rest in ["URL", "-D a"]),
    ("fetch", "-x URL", "takes a proxy, which has no path"),
    ("fetch", "-i http://me:hush@a.test/", "-i names a local file that lists URLs; headers"),
    ("fetch", "-i -L", "-i names a local file that lists URLs"),
    ("fetch", "--include", "headers are not shown"),
    ("fetch", "-Y 100", "--speed-floor"),
    ("fetch", "--password=hush", "'--password': -u USER:PASSWORD"),
    ("fetch", "--convert-links", "gyre crawl --convert-links"),
    ("fetch", "-q -Wq", "'-W'; see gyre fetch --help"),
    ("fetch", "--over", "'--over'; see gyre fetch --help"),
    ("fetch", "--repo=hush", "'--repo'; see gyre fetch --help"),
    ("fetch", "--quiet=hush", "--quiet takes no value"),
])
def test_a_flag_that_means_something_else_is_refused_with_advice(gyre, here, server, command, flags,
                                                                 advice):
    url = server.url("/a")
    err = gyre.run(command, url, *flags.replace("URL", url).split(), status=2).err
    assert re.fullmatch("gyre: .*\n", err) and advice in err and "hush" not in err
    assert not server.requests and not list(here.iterdir())


@pytest.mark.parametrize("flag, folder", [("--dir", "day=1"), ("-d", "./day=1"), ("-d", "old=1")])
def test_a_folder_may_look_like_a_form(fetch, here, server, flag, folder):
    (here / "old=1").mkdir()
    fetch.run(flag, folder, server.url("/a"))
    assert saved(here / folder) == {f"{server.folder}/a": b"/a"}


@pytest.mark.parametrize("flag, agent", [
    ("--user-agent", "pdf"), ("-A", "bot"), ("-A", "Mozilla/5.0 (KHTML, like Gecko)"), ("-A", "")])
def test_a_crawl_takes_an_agent_that_cannot_be_mistaken(crawl, site, flag, agent):
    crawl.run(flag, agent, site.page("/"))
    assert {request.headers.get("User-Agent", "") for request in site.requests} == {agent}
