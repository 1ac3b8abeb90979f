"""The commands. They import the engine only when they run, so that --help is instant."""

from __future__ import annotations

from importlib import import_module

import click

from dhat_cli import __version__
from dhat_cli.errors import without_passwords

COMMANDS = {
    "run": "stages",
    "join": "join",
    **dict.fromkeys(("merge", "explain", "report"), "results"),
    **dict.fromkeys(("lookup", "serve"), "lookup"),
    **dict.fromkeys(("profile", "block", "featurize", "match", "evaluate"), "stages"),
    "xlink": "xlink",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"dhat_cli.cli.{COMMANDS[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:  # it may quote any argument
            error.message = without_passwords(error.message)  # type: ignore[misc]
            raise


@click.group("dhat", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dhat")
def main() -> None:
    """Find the records that describe the same thing, in one file or across several.

    \b
    Example:
      dhat run contacts.csv -o out
      dhat merge out -o clean.xlsx
      dhat join orders.csv customers.csv > joined.csv

    \b
    Shell completion (or zsh_source, fish_source):
      eval "$(_DHAT_COMPLETE=bash_source dhat)"
    """
