"""Completion for zsh."""

import re
from shlex import quote

from help_text import Command, Option

SCRIPT = """\
#compdef gyre
# Generated from gyre's --help.

local -a commands=(
{commands}
)
if ((CURRENT == 2)); then
    _arguments '--help[list the commands]' '--version[give the version]' \\
        '1:command:{{_describe command commands}}'
    return
fi

shift words
((CURRENT--))
case $words[1] in
{cases}
esac
"""
FILES, FOLDERS = "_files", "_files -/"


def escaped(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text)


def action(option: Option) -> str:
    if option.choices:
        return f"({' '.join(option.choices)})"
    return FILES if option.takes_file else FOLDERS if option.takes_folder else " "


def specification(option: Option, spelling: str) -> str:
    text = f"[{escaped(option.text)}]"
    if not option.value:
        return spelling + text
    joint = "=" if spelling == option.name else "+"
    return f"*{spelling}{joint}{text}:{escaped(option.value)}:{action(option)}"


def case(command: Command) -> str:
    specifications = [specification(option, spelling)
                      for option in command.options for spelling in option.spellings]
    if command.takes_folder:
        specifications.append(f"1:DIR:{FOLDERS}")
    elif re.search(r"URL(\.\.\.|$)", command.usage):
        specifications.append("*: :_guard '^-*' URL")
    arguments = " \\\n        ".join(["_arguments -s -S", *map(quote, specifications)])
    return f"{command.name})\n    {arguments}\n    ;;"


def zsh_completion(commands: list[Command]) -> str:
    return SCRIPT.format(
        commands="\n".join("    " + quote(f"{each.name}:{each.summary}") for each in commands),
        cases="\n".join(map(case, commands)))
