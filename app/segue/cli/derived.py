"""Commands whose options are the fields of the API's own schemas, so that a new filter needs nothing here."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

# A command has options of its own for these, or no use for them.
_LEFT_OUT = {"format", "cursor", "to"}
_ALSO_CALLED = {"n": "-n", "seeds": "--like"}
_METAVARS = {"integer": "N", "number": "NUMBER"}


def with_options_of(*schemas: str) -> type[TyperCommand]:
    """Each schema is `module:Class`. They are slow to import, so that waits until the command is used."""

    class Command(TyperCommand):
        @property
        def params(self) -> list[Any]:
            self._params += [option for schema in self._unread for option in _options(schema)]
            self._unread.clear()
            return self._params

        @params.setter
        def params(self, own: list[Any]) -> None:
            self._params: list[Any] = own
            self._unread: list[str] = list(schemas)

    return Command


def given(context: typer.Context, schema: str) -> dict[str, Any]:
    """The values given for a schema's fields. They are text, which the service checks."""
    return dict(context.meta.get(schema, {}))


def _options(schema: str) -> Iterator[TyperOption]:
    def keep(context: typer.Context, option: TyperOption, value: Any) -> None:
        if value not in (None, ()):
            context.meta.setdefault(schema, {})[option.name] = value

    for name, field in resolve_name(schema).model_json_schema()["properties"].items():
        form = field.get("anyOf", [field])[0]
        if name in _LEFT_OUT or form.get("type", "object") == "object":
            continue
        word, repeats, is_flag = name.replace("_", "-"), form["type"] == "array", form["type"] == "boolean"
        flags = [f"--{word}/--no-{word}" if is_flag else f"--{word}", *filter(None, [_ALSO_CALLED.get(name)])]
        yield TyperOption(
            param_decls=[name, *flags],
            is_flag=is_flag,
            multiple=repeats,
            metavar=None
            if is_flag
            else "|".join(form.get("enum", [])) or _METAVARS.get(form["type"], "TEXT"),
            help=f"{field.get('description', '')} {'Repeat it for several.' * repeats}".strip(),
            callback=keep,
            expose_value=False,
        )
