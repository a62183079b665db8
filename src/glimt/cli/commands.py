"""Every command under one parser. Each is imported only when it runs, so that glimt starts fast."""

import importlib
import signal
import sys
from typing import Any

import click


class _Commands(click.Group):
    """Its command NAME is the function of that name in the module of that name, after `prefix`."""

    def __init__(self, *args: Any, lazy: tuple[str, ...], prefix: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lazy, self._prefix = lazy, prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._lazy, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._lazy:
            return super().get_command(ctx, cmd_name)
        name = self._prefix + cmd_name
        command: click.Command = getattr(importlib.import_module(f"glimt.cli.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would print a message, and exit with 1
            sys.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    lazy=(
        "formula",
        "page",
        "snip",
        "receipt",
        "ask",
        "report",
        "serve",
        "site",
        "train",
        "export",
    ),
    context_settings={"show_default": True, "max_content_width": 100},
)
@click.version_option(package_name="glimt", message="glimt %(version)s", help="Print the version.")
def app() -> None:
    """Read pictures on your own CPU: formulas and pages into Typst, receipts into records."""


@app.group("eval", cls=_Commands, lazy=("formula", "page", "receipt", "vqa"), prefix="eval_")
def _evaluate() -> None:
    """Measure a reader on labelled pictures."""
