"""Giving a command one flag for each of its own options and of a suite's."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any, get_origin

from cyclopts import App, Group, Parameter
from pydantic.fields import FieldInfo

from ..bench.campaign.options import SuiteOptions
from ..bench.campaign.suite import Suite
from ..diagnosis.options import ConditionOptions
from ..files.documents import Schema

_GENERAL = Group("Parameters", sort_key=0)
_OF_EVERY_SUITE = Group("Which runs", sort_key=1)
_IMPERFECTIONS = Group("An imperfect robot", sort_key=3)


def _flag(name: str, field: FieldInfo, group: Group, help_text: str) -> inspect.Parameter:
    settings = Parameter(
        group=group,
        help=help_text,
        consume_multiple=get_origin(field.annotation) is list,
        show_default=bool(field.default) and not field.is_required(),
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if field.is_required() else field.default,
        annotation=Annotated[field.annotation, settings],
    )


def flags_of(suites: Mapping[str, type[Suite]]) -> dict[str, inspect.Parameter]:
    """Returns the flags of some suites, by option. Where several share one, its help names each."""
    fields: dict[str, dict[str, FieldInfo]] = {}
    for kind, suite in suites.items():
        for name, field in suite.option_schema().model_fields.items():
            fields.setdefault(name, {})[kind] = field
    suite_group = Group(
        f"Which runs of {next(iter(suites)) if len(suites) == 1 else 'some suites'}", sort_key=2
    )
    flags = {}
    for name, by_suite in fields.items():
        shared = name in SuiteOptions.model_fields
        users: dict[str, list[str]] = {}
        for kind, field in by_suite.items():
            users.setdefault(" ".join((field.description or "").split()), []).append(kind)
        help_text = " ".join(
            text if shared or len(suites) == 1 else f"*{', '.join(kinds)}:* {text}"
            for text, kinds in users.items()
        )
        group = _OF_EVERY_SUITE if shared else suite_group
        if name in ConditionOptions.model_fields:
            group = _IMPERFECTIONS
        flags[name] = _flag(name, next(iter(by_suite.values())), group, help_text)
    return flags


def app_with_flags(
    name: str,
    command: Callable[..., Any],
    options: type[Schema],
    flags: Mapping[str, inspect.Parameter],
) -> App:
    """Makes an app of a command whose last parameter, `**values`, takes its options and flags."""
    *general, _ = inspect.signature(command).parameters.values()
    for key, field in options.model_fields.items():
        general.append(_flag(key, field, _GENERAL, " ".join((field.description or "").split())))
    taken = {parameter.name for parameter in general}

    @wraps(command)
    def with_flags(*arguments: Any, **values: Any) -> Any:
        return command(*arguments, **values)

    signature = inspect.Signature([*general, *(f for f in flags.values() if f.name not in taken)])
    with_flags.__dict__ = {"__signature__": signature}
    with_flags.__annotations__ = {key: p.annotation for key, p in signature.parameters.items()}
    app = App(
        name=name,
        help_format="markdown",
        version_flags=[],
        default_parameter=Parameter(negative=()),
        group_parameters=_GENERAL,
        result_action="return_value",
        suppress_keyboard_interrupt=False,
        exit_on_error=False,
        print_error=False,
    )
    app.default(with_flags)
    app["--help"].show = False
    return app
