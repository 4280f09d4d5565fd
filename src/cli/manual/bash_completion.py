"""Completion for bash. It leaves paths to readline, which knows how to quote them."""

from help_text import Command, Option

SCRIPT = """\
# Completion of gyre for bash, generated from its --help.

_gyre() {{
    local word=$2 previous=$3 words=
    # Bash splits --name=value in three.
    [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}

    if ((COMP_CWORD == 1)); then
        words='{names} --help --version'
    else
        case ${{COMP_WORDS[1]}} in
{cases}
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}

complete -F _gyre gyre
"""
FILES, FOLDERS = "compopt -o default", "compopt -o dirnames"


def action(option: Option) -> str:
    if option.choices:
        return f"words='{' '.join(option.choices)}'"
    return FILES if option.takes_file else FOLDERS if option.takes_folder else ":"


def case(command: Command) -> list[str]:
    by_action: dict[str, list[str]] = {}
    for option in command.options:
        if option.value:
            by_action.setdefault(action(option), []).extend(option.spellings)
    offer = f"words='{' '.join(option.name for option in command.options)}'"
    if command.takes_folder:
        offer = f"if [[ $word == -* ]]; then {offer}; else {FOLDERS}; fi"
    arms = [f"{' | '.join(names)}) {does} ;;" for does, names in by_action.items()]
    body = ["case $previous in", *arms, f"*) {offer} ;;", "esac", ";;"]
    return [f"{command.name})", *("    " + line for line in body)]


def bash_completion(commands: list[Command]) -> str:
    return SCRIPT.format(
        names=" ".join(command.name for command in commands),
        cases="\n".join(" " * 8 + line for command in commands for line in case(command)))
