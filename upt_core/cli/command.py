"""Commands whose flags come from the settings, so that each setting is described once."""

import functools
import inspect
from collections.abc import Callable
from datetime import date
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel

from upt_core.settings import Settings, load_settings, public_name

Command = Callable[..., None]
_FORMS = {int: "N", float: "X", date: "YYYY-MM-DD"}


def group(description: str, default: Command | None = None) -> typer.Typer:
    """A command with subcommands. Without one, it runs `default` or shows its help."""
    app = typer.Typer(
        help=description,
        add_completion=False,
        no_args_is_help=default is None,
        pretty_exceptions_enable=False,  # they would print local variables: rows and passwords
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    if default:

        def run_default(context: typer.Context, **arguments: Any) -> None:
            if context.invoked_subcommand is None:
                default(**arguments)

        context = inspect.Parameter(
            "context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context
        )
        _declare(run_default, [context, *inspect.signature(default).parameters.values()])
        app.callback(invoke_without_command=True)(run_default)
    return app


def with_settings(*flags: type[BaseModel] | str, **reworded: str) -> Callable[[Command], Command]:
    """Give a command a flag for each named setting, or each setting of an area.

    The command's first parameter receives the loaded `Settings`. Secrets get no flag, since a
    command line is visible to other users of the machine. A keyword names a setting too, and
    gives the help for a command that has other words for it.
    """
    names = dict.fromkeys(
        name
        for flag in (*flags, *reworded)
        for name in ([flag] if isinstance(flag, str) else flag.model_fields)
        if "Secret" not in str(Settings.model_fields[name].annotation)
    )

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def load_and_call(**arguments: Any) -> None:
            given = {name: _given(arguments.pop(name)) for name in names}
            command(load_settings(**given), **arguments)

        own = list(inspect.signature(command).parameters.values())[1:]
        _declare(load_and_call, [*own, *(_flag(name, reworded.get(name)) for name in names)])
        return load_and_call

    return decorate


def _declare(function: Command, parameters: list[inspect.Parameter]) -> None:
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in parameters}


def _flag(name: str, description: str | None) -> inspect.Parameter:
    """A flag that takes text: the settings check it, with the same message as anywhere else."""
    field = Settings.model_fields[name]
    flag = public_name(name).replace("_", "-")
    kinds = [field.annotation, *(k for k in get_args(field.annotation) if k is not NoneType)]
    choices = [choice for k in kinds if get_origin(k) is Literal for choice in get_args(k)]
    default = field.default
    if isinstance(default, tuple):
        default = ",".join(map(str, default)) or None
    text = description or field.description
    if default is not None and default is not False:
        text = f"{text} [default: {default}]"
    annotation: Any = list[str] | None if get_origin(field.annotation) is tuple else str | None
    if bool in kinds:
        annotation, flag = bool | None, f"{flag}/--no-{flag}"
    forms = [form for kind, form in _FORMS.items() if kind in kinds]
    metavar = "|".join(choices + forms) or "TEXT"
    if get_origin(field.annotation) is tuple:
        metavar = "A,B"
    option = typer.Option(None, f"--{flag}", help=text, metavar=metavar, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=annotation
    )


def _given(value: Any) -> Any:
    """A list's flag may be repeated, or given once with commas."""
    if isinstance(value, list):
        return value[0] if len(value) == 1 else value or None
    return value
