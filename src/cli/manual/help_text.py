"""Reads the commands and their options from what the program prints for --help."""

import re
import subprocess
from dataclasses import dataclass

COMMAND = re.compile(r" +([a-z]+) {2,}(\S.*)")
OPTION = re.compile(r" +(?:(-\w), )?(--[\w.-]+)(?: (\S+))? {2,}(\S.*)")
CHOICES = re.compile(r"(?:\w+, )+\w+ or \w+(?=;|$)")


@dataclass(frozen=True)
class Option:
    letter: str  # such as "-o", or ""
    name: str
    value: str  # such as "FILE", or "" for a flag
    text: str

    @property
    def spellings(self) -> list[str]:
        return [spelling for spelling in (self.letter, self.name) if spelling]

    @property
    def takes_file(self) -> bool:
        return "FILE" in self.value.split("|")

    @property
    def takes_folder(self) -> bool:
        return self.value == "DIR"

    @property
    def choices(self) -> list[str]:
        """The values, if the text begins with a list of them: "a (default), b or c"."""
        listed = CHOICES.match(self.text.replace(" (default)", ""))
        return re.split(", | or ", listed[0]) if listed and self.value else []


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    usage: str
    options: list[Option]
    notes: list[str]  # the lines below the options

    @property
    def takes_folder(self) -> bool:
        return "[DIR]" in self.usage.split()


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_command(program: str, name: str, summary: str) -> Command:
    usage, *lines = output_of(program, name, "--help").splitlines()
    options, notes = [], []
    for line in lines:
        if option := OPTION.fullmatch(line):
            options.append(Option(*option.groups("")))
        elif line.startswith(" "):
            raise SystemExit(f"gyre {name} --help: cannot read this as an option:\n{line}")
        elif line:
            notes.append(line)
    return Command(name, summary, usage.split(" ", 1)[1], options, notes)


def read_commands(program: str) -> list[Command]:
    rows = map(COMMAND.fullmatch, output_of(program, "--help").splitlines())
    commands = [read_command(program, *row.groups()) for row in rows if row]
    if not commands:
        raise SystemExit("gyre --help: found no command")
    return commands
