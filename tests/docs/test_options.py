"""Holds the options in the manual to the programs' help. GYRE names the command."""
import functools
import os
import re
import shutil
import subprocess

import pytest

from pages import WRITTEN, text_of

COMMANDS_OF_PAGE = {
    "docs/fetching.md": ["fetch"],
    "docs/crawling.md": ["crawl", "status"],
    "docs/servers.md": ["serve", "load"],
}
COMMANDS = [command for commands in COMMANDS_OF_PAGE.values() for command in commands] + ["info"]
PEERS = {"curl": ["--help", "all"], "wget": ["--help"]}
SINCE_CURL_8_16 = {"--out-null", "--parallel-max-host", "--skip-existing"}


def options_in(text):
    return set(re.findall(r"(?<![^\s,\"\[])(--[a-z][\w.-]*\w|-[a-zA-Z0-9]{1,2})(?![\w-])", text))


@functools.cache
def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def help_of(command):
    """The lines that list its options."""
    text = output_of(os.environ["GYRE"], command, "--help")
    return re.findall(r"^ +(-.*?)  ", text, re.MULTILINE)


def options_of(*commands):
    return {option for command in commands for option in options_in(" ".join(help_of(command)))}


def test_command_lines_use_options_that_exist():
    call = re.compile(rf"(?:gyre|\./run) ({'|'.join(COMMANDS)})\b([^|#&;\n]*)")
    calls = [(page.name, *found) for page in WRITTEN
             for text in [*page.blocks("sh", "console", "ini"), *(code for _, code in page.spans())]
             for found in call.findall(text)]
    assert calls
    assert [(name, command, option) for name, command, arguments in calls
            for option in options_in(arguments) - options_of(command)] == []


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.name)
def test_options_that_stand_alone_exist(page):
    given = {option for heading, code in page.spans() if code[0] == "-" and heading not in PEERS
             for option in options_in(code)}
    unknown = given - options_of(*COMMANDS_OF_PAGE.get(page.name, COMMANDS))
    if page.name not in COMMANDS_OF_PAGE:  # these speak of compilers and other programs too
        unknown = {option for option in unknown if option.startswith("--")}
        unknown -= options_in(text_of("run", "bench/**/*.py", "docs/examples/*.c"))
        for tool in ["meson", "setup"], ["meson", "install"], ["pkg-config"]:
            unknown = unknown and unknown - options_in(output_of(*tool, "--help"))
    assert unknown == set()


def test_each_option_is_on_its_page():
    given = {page.name: options_in(" ".join(code for heading, code in page.spans()
                                            if heading not in PEERS) + " ".join(page.blocks("sh")))
             for page in WRITTEN}
    # The page on crawling does not repeat what a crawl shares with a fetch.
    given["docs/crawling.md"] |= given["docs/fetching.md"]
    given["docs/fetching.md"] |= given["docs/crawling.md"]
    assert [(command, line) for name, commands in COMMANDS_OF_PAGE.items() for command in commands
            for line in help_of(command) if not options_in(line) & {"--help", *given[name]}] == []


@pytest.mark.parametrize("peer", PEERS)
def test_the_peers_have_the_flags_in_their_columns(peer):
    if not shutil.which(peer):
        pytest.skip(f"{peer} is not installed")
    given = {option for page in WRITTEN for heading, code in page.spans() if heading == peer
             for option in options_in(code)}
    version = [int(part) for part in re.findall(r"\d+", output_of(peer, "--version"))[:2]]
    if peer == "curl" and version < [8, 16]:
        given -= SINCE_CURL_8_16
    assert given
    assert given - options_in(output_of(peer, *PEERS[peer])) == set()
