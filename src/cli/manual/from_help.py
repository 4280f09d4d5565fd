"""Usage: from_help.py PROGRAM VERSION MAN_PAGE BASH_COMPLETION ZSH_COMPLETION"""

import sys
from pathlib import Path

from bash_completion import bash_completion
from help_text import read_commands
from man_page import man_page
from zsh_completion import zsh_completion


def main(program: str, version: str, page: str, bash: str, zsh: str) -> None:
    commands = read_commands(str(Path(program).resolve()))
    Path(page).write_text(man_page(commands, version))
    Path(bash).write_text(bash_completion(commands))
    Path(zsh).write_text(zsh_completion(commands))


if __name__ == "__main__":
    main(*sys.argv[1:])
