"""A real site's files, from a real server."""
import os
import pathlib
import shutil
from urllib.parse import quote

import pytest

from files import as_list, saved

MANUAL = pathlib.Path(os.environ.get("GYRE_SAMPLE_SITE", "/usr/share/doc/postgresql-doc-15"))


@pytest.fixture(scope="module")
def manual(nginx):
    if not (MANUAL / "html/index.html").exists():
        pytest.skip("needs Debian's postgresql-doc-15, or a copy named by GYRE_SAMPLE_SITE")
    return saved(shutil.copytree(MANUAL, nginx.site / "manual"))


def test_every_file_arrives_and_keeps_its_name(fetch, here, nginx, manual):
    assert len(manual) > 1000
    names = {f"{nginx.origin}/manual/{quote(name)}": f"{nginx.folder}/manual/{name}"
             for name in manual}
    for summary in ("fetched", f"fetched ({len(manual)} unchanged)"):
        run = fetch("-i", "-", input=as_list(names))
        assert run.field("path") == names
        assert saved(here) == {f"{nginx.folder}/manual/{name}": manual[name] for name in manual}
        assert run.err.startswith(f"{len(manual)} {summary}, 0 failed;")
