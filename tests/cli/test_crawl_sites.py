"""Real sites, from nginx, beside wget and in Chromium."""
import os
import pathlib
import shutil
import subprocess

import pytest

from browser import Browser
from command import PATIENCE, environment
from daemons import find_program
from files import saved
from island import Island

SITES = {
    "postgresql": ("GYRE_SAMPLE_SITE", "postgresql-doc-15",
                   ["index.html", "gin-implementation.html"]),
    "python": ("GYRE_PYTHON_SITE", "python3.11", ["index.html", "library/pathlib.html"]),
}


@pytest.fixture(scope="module", params=SITES)
def manual(request, tmp_path_factory):
    variable, name, pages = SITES[request.param]
    source = pathlib.Path(os.environ.get(variable, f"/usr/share/doc/{name}"), "html")
    if not (source / "index.html").exists():
        pytest.skip(f"needs Debian's manual of {name}, or a copy named by {variable}")
    with Island(tmp_path_factory.mktemp("manual") / "island").running() as island:
        shutil.copytree(source, island.site / "m", ignore=lambda folder, names: [
            name for name in names if not os.path.exists(f"{folder}/{name}")])
        island.pages = pages
        yield island


def test_the_mirror_holds_all_that_wget_gets(crawl, here, manual):
    wgets = manual.prefix / "wget"
    if not wgets.exists():
        wget = subprocess.run(
            [*manual.enter, find_program("wget", "wget"), "--no-config", "-q", "-m", "-np", "-p",
             "-nH", "-P", wgets, "http://127.0.0.1/m/index.html"],
            env=environment(), timeout=PATIENCE)
        assert wget.returncode == 8  # each manual has a broken link
    expected = saved(wgets)
    run = crawl("http://127.0.0.1/m/index.html", under=manual.enter, status=1)
    assert len(expected) > 500 and {line["status"] for line in run.report if line["error"]} == {404}
    assert expected == {line["url"].removeprefix("http://127.0.0.1/"): (
        here / line["path"]).read_bytes() for line in run.report if line["ok"]}


def test_a_converted_copy_opens_from_disk(crawl, here, manual, tmp_path):
    crawl("http://127.0.0.1/m/", "--convert-links", under=manual.enter, status=1)
    with Browser(tmp_path / "profile") as browser:
        for name in manual.pages:
            page = browser.open((here / "127.0.0.1/m" / name).as_uri())
            assert [url for url in page.failed if url.startswith("file:")] == []
            assert browser.evaluate("getComputedStyle(document.body).fontFamily").endswith(
                "sans-serif")
        kinds = {each.kind for each in page.resources if each.loaded}
        assert "Stylesheet" in kinds and kinds & {"Image", "Other", "Object", "Document"}
        assert browser.evaluate("[...document.images].every(image => image.naturalWidth)")
