"""Every link, command, route and setting that the manual names is real."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from segue.cli.main import cli as segue
from segue.core.settings import EnvironmentSettings
from segue.server.application import create_app
from segue.sources.servers import settings as _loaded_only_by_workers  # noqa: F401
from segue_training.cli import cli as segue_train

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())
APP = create_app()


def anchors(text):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", text, re.M)
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(PAGES[target]), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in PAGES[ROOT / "README.md"]
    ] == []


def test_commands_and_their_options_exist():
    programs = {"segue": get_command(segue), "segue-train": get_command(segue_train)}
    lines = re.findall(r"(?:^|`|\$\(|\| )(?:\w+=\S+ )*(segue(?:-train)? [a-z][^`\n)]*)", MANUAL, re.M)
    assert len(lines) > 50
    for line in lines:
        program, *words = shlex.split(line.rstrip("\\"), comments=True)
        command = programs[program]
        while words and hasattr(command, "commands"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {
            "--help",
            *(name for option in command.params for name in option.opts + option.secondary_opts),
        }
        assert {word for word in words if word.startswith("--")} <= known, line


def test_routes_exist():
    named = set(re.findall(r"`(GET|PUT|POST|PATCH|DELETE) (/[^`? ]*)", MANUAL))
    assert len(named) > 40
    for method, path in named:
        assert any(method in route.methods and route.path_regex.match(path) for route in APP.routes), (
            method,
            path,
        )


def test_settings_are_those_that_the_code_reads():
    aliases = (
        field.validation_alias or f"SEGUE_{name.upper()}"
        for settings in EnvironmentSettings.__subclasses__()
        for name, field in settings.model_fields.items()
    )
    read = {name for alias in aliases for name in getattr(alias, "choices", [alias])}
    assert set(re.findall(r"SEGUE_\w+", MANUAL)) - {"SEGUE_PUBLISH"} == read
