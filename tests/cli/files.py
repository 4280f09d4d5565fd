"""Looks at what a run left in a folder."""
import os
import pathlib

HASH = "-[0-9a-f]{12}"  # what Gyre adds to a name that is taken or too long


def saved(folder):
    """The contents of every file by relative path, leaving out links and the record."""
    found = {}
    for parent, folders, names in os.walk(folder):
        if parent == str(folder) and ".gyre" in folders:
            folders.remove(".gyre")
        for path in (pathlib.Path(parent, name) for name in names):
            if not path.is_symlink():
                found[str(path.relative_to(folder))] = path.read_bytes()
    return found


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def as_list(urls):
    return "".join(url + "\n" for url in urls).encode()
