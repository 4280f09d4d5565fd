"""The man page as man shows it, and the completions in shells on a terminal."""
import os
import pty
import re
import subprocess

import pytest

from building import environment, need, run

# In each, Ctrl-T prints the line so far between two marks.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], r"""source {share}/bash-completion/completions/gyre
        bind -x '"\C-t": printf "\1%s\2" "$READLINE_LINE"; READLINE_LINE='"""),
    "zsh": (["zsh", "-f", "-i"], r"""fpath=({share}/zsh/site-functions $fpath)
        autoload compinit; compinit -uD; zstyle ':completion:*' insert-tab false
        show() {{ printf "\1%s\2" "$BUFFER"; BUFFER= }}; zle -N show; bindkey -e '^T' show"""),
}
COMPLETED = {
    "gyre fe": "gyre fetch",
    "gyre --vers": "gyre --version",
    "gyre fetch --per": "gyre fetch --per-host",
    "gyre fetch http://a/ -q --disc": "gyre fetch http://a/ -q --discard",
    "gyre fetch --convert": "gyre fetch --convert",
    "gyre crawl --convert": "gyre crawl --convert-links",
    "gyre info --backend u": "gyre info --backend uring",
    "gyre info --backend=e": "gyre info --backend=epoll",
    "gyre fetch -i li": r"gyre fetch -i list\ of\ urls",
    "gyre fetch --input=li": r"gyre fetch --input=list\ of\ urls",
    "gyre fetch -d pa": "gyre fetch -d pages/",
    "gyre fetch -j li": "gyre fetch -j li",
    "gyre load -d pa": "gyre load -d pa",
    "gyre serve pa": "gyre serve pages/",
}


@pytest.fixture(scope="module")
def options(whole):
    """Each command's long options."""
    commands = re.findall(r"^ +(\w+)  ", run(whole.command, "--help"), re.MULTILINE)
    assert "fetch" in commands
    return {name: re.findall(r"^ +(?:-\w, )?(--\S+)", run(whole.command, name, "--help"),
                             re.MULTILINE) for name in commands}


@pytest.fixture(params=SHELLS)
def complete(request, whole, tmp_path):
    """Types a line and Tab, and returns what the line has become."""
    need(request.param)
    command, setup = SHELLS[request.param]
    (tmp_path / "pages").mkdir()
    for name in ("list of urls", "partial"):
        (tmp_path / name).touch()
    (tmp_path / ".setup").write_text(setup.format(share=whole.path / "share") + "\nPS1=$'\\3'")
    ours, theirs = pty.openpty()

    def read_to(mark):
        seen = b""
        while mark not in seen:
            seen += os.read(ours, 4096)
        return seen.decode()

    def type_and_tab(line):
        os.write(ours, f"{line}\t\x14".encode())
        return re.search("\1(.*)\2", read_to(b"\2"))[1].rstrip(" =")

    with subprocess.Popen(["setsid", "--ctty", *command], stdin=theirs, stdout=theirs,
                          stderr=theirs, cwd=tmp_path,
                          env=environment(HOME=tmp_path, TERM="vt100")) as shell:
        os.close(theirs)
        try:
            os.write(ours, b"source ./.setup\n")
            read_to(b"\3")
            yield type_and_tab
        finally:
            shell.kill()
            os.close(ours)


def test_completion(complete):
    assert {line: complete(line) for line in COMPLETED} == COMPLETED


def test_each_command_completes_its_options(complete, options):
    for command, names in options.items():
        for name in names:
            if sum(other.startswith(name[:-1]) for other in names) == 1:
                assert complete(f"gyre {command} {name[:-1]}") == f"gyre {command} {name}"


def test_the_man_page(whole, options):
    need("man", "groff")
    assert run("groff", "-man", "-ww", "-z", whole.path / "share/man/man1/gyre.1") == ""
    page = run("man", "-M", whole.path / "share/man", "gyre", MANWIDTH=80)
    assert run(whole.command, "--version").split()[1] in page
    for command, names in options.items():
        assert f"\n   gyre {command}\n" in page
        for name in names:
            assert re.search(rf"^ {{7}}(-\w, )?{name}\s", page, re.MULTILINE), name
