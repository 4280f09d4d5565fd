"""Fills the gaps in gyre.1.in."""

import re
from pathlib import Path

from help_text import Command, Option


def escaped(text: str) -> str:
    for plain, name in (("\\", "e"), ("-", "-"), ("'", "(aq"), ('"', "(dq")):
        text = text.replace(plain, "\\" + name)
    return "\\&" + text if text.startswith(".") else text


def styled(usage: str) -> str:
    """Bold for what is typed as it stands, and italics for what is to be replaced."""
    def style(word: re.Match[str]) -> str:
        is_placeholder = word[0].isupper() and not word[0].startswith("-")
        return f"\\f{'I' if is_placeholder else 'B'}{escaped(word[0])}\\fR"
    return re.sub(r"[\w-]+(?:\.\d)?", style, usage)


def entry(option: Option) -> list[str]:
    heading = f"{', '.join(option.spellings)} {option.value}".strip()
    return [".TP", styled(heading), escaped(option.text)]


def section(command: Command, earlier: list[Command], common: list[Option]) -> list[str]:
    sentence = command.summary[0].upper() + command.summary[1:] + "."
    lines = [f'.SS "gyre {command.name}"', escaped(sentence)]
    options, notes = [each for each in command.options if each not in common], command.notes
    for other in earlier:
        own = {spelling for each in command.options for spelling in each.spellings}
        lacking = [each.letter if each.name in own else each.name
                   for each in other.options if each not in command.options]
        if len(other.options) - len(common) > 2 * len(lacking):
            but = f" (but not {styled(' or '.join(lacking))})" if lacking else ""
            lines.append(f"It takes the options of \\fBgyre {other.name}\\fR{but}, and these.")
            options = [each for each in options if each not in other.options]
            notes = [each for each in notes if each not in other.notes]
    for option in options:
        lines += entry(option)
    for before, note in zip([".", *notes], notes):
        lines += [".PP", escaped(note)] if before.endswith(".") else [escaped(note)]
    return lines


def man_page(commands: list[Command], version: str) -> str:
    common = [option for option in commands[0].options
              if all(option in command.options for command in commands)]
    gaps = {
        "VERSION": [version],
        "SYNOPSIS": [line for command in commands for line in (styled(command.usage), ".br")],
        "OPTIONS": [line for option in common for line in entry(option)],
        "COMMANDS": [line for index, command in enumerate(commands)
                     for line in section(command, commands[:index], common)],
    }
    template = Path(__file__).with_name("gyre.1.in").read_text()
    return re.sub(r"@([A-Z]+)@", lambda gap: "\n".join(gaps[gap[1]]), template)
