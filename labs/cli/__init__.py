"""The command line: one module for each command, and a line here to register it."""

import atexit
import gc
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module

__all__ = ["main"]

_GROUPS = {
    "Learn, on simulated agents": {
        "course": ("course", "Take the course, or open any one of its lessons."),
        "open": ("lab", "Open a case, a graded set or a real run in the lab."),
        "list": ("listing", "List the scenarios, faults, guards and red herrings."),
        "run": ("run", "Run a scenario, with or without faults."),
        "assignment": ("assignment", "Build the loop and its guards yourself, and check them."),
        "needle": ("needle", "Measure how often a model finds a fact deep in a long context."),
        "calc": ("calc", "Work out a run's figures from stated sizes and rates."),
    },
    "Read the logs of your own agent": {
        "audit": ("audit", "Find what broke in real agents' logs, and what they cost."),
        "diagnose": ("diagnose", "Find the layer and the step that broke a run."),
        "diff": ("diff", "Compare designed context with sent, or a good run with a bad."),
        "ledger": ("ledger", "Account for a run's tokens, cost and time."),
    },
    "Experiment on your own agent": {
        "record": ("record", "Run your agent, and save its calls and its outcome."),
        "rerun": ("rerun", "Rerun your agent, or one logged step, with one thing changed."),
        "sweep": ("sweep", "Put your agent through every fault, and see which it survives."),
        "replay": ("replay", "Make a step's tool calls again, and compare."),
        "proxy": ("proxy", "Record your agent's model calls, and inject faults into them."),
        "mcp": ("mcp", "Put tool faults in front of an MCP server."),
    },
    "Teach a class": {
        "generate": ("generate", "Make a set of cases for each student, and one key."),
        "serve": ("serve", "Hold an exam in the browser, or serve the course there."),
        "exam": ("exam", "Follow an exam, extend it, reissue a link or close it."),
        "print": ("paper", "Make a set's booklets and answer sheets, for paper."),
        "grade": ("grade", "Grade a class's answers or programs against the key."),
        "report": ("report", "Compare saved grades across sets and sections."),
        "gradescope": ("gradescope", "Make a Gradescope autograder for a set or an assignment."),
        "release": ("release", "Give students the debriefs of a graded set."),
    },
    "Research and extend": {
        "eval": ("evaluate", "Measure success and cost over repeated runs, or your own logs."),
        "new": ("new", "Write a folder to start from."),
    },
}
"""Each command's module and summary. The module defines `command`, or an `app` of several."""


def main(args: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    if args is None:
        gc.disable()  # Imports make many objects that last, and searching them only costs time.
    import typer

    from labs.cli import streams
    from transcripts.errors import InputError
    from transcripts.plugins import keeping_pack_folders, reporting_pack_errors

    streams.replace_unencodable()
    try:
        with keeping_pack_folders(), reporting_pack_errors():
            app = _app(named := _named(sys.argv[1:] if args is None else args))
            if args is None:
                _calm_the_collector(named)
            # Given no `args`, typer reads them itself, and expands wildcards on Windows.
            return app(args, prog_name="faultlab", standalone_mode=False) or 0
    except InputError as error:
        streams.note(str(error))
    except typer.TyperException as error:
        streams.note(error.format_message())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        streams.note(f"{place}{error.strerror or error}")
    except MemoryError:
        streams.note("there is not enough free memory")
    return streams.BAD_INPUT


def _named(args: Sequence[str]) -> frozenset[str]:
    """The commands that the arguments may call."""
    words = args if args and args[0].startswith("-") else args[:1]
    return frozenset(name for group in _GROUPS.values() for name in group if name in words)


@cache
def _app(named: frozenset[str]) -> Callable[..., int | None]:
    """Only a command that is named is imported, which keeps start-up and `--help` quick."""
    import typer

    from labs.cli.parsers import Command, TopLevel, home, with_groups, with_packs

    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(cls=TopLevel, invoke_without_command=True)(with_packs(home))
    for title, group in _GROUPS.items():
        for name, (module_name, summary) in group.items():
            register = app.command(name, cls=Command, help=summary, rich_help_panel=title)
            if name not in named:
                register(lambda: None)  # For the help, and the advice on a misspelt name.
            elif hasattr(module := import_module(f"{__name__}.{module_name}"), "app"):
                app.add_typer(module.app, name=name, help=summary, rich_help_panel=title)
            else:
                register(with_packs(with_groups(module.command)))
    return typer.main.get_command(app)


def _calm_the_collector(named: frozenset[str]) -> None:
    """Collect garbage again, but seldom, and never among what has been imported."""
    gc.freeze()
    # An audit leaves no cycles behind, and a search of one long run would take a fifth of its time.
    gc.set_threshold(5_000_000 if "audit" in named else 100_000)
    gc.enable()
    atexit.register(gc.freeze)
