"""Makes the manual's API page from the docstrings: `python -m tests.tools.publish_api`."""

import inspect
import re
from pathlib import Path

import sim
import sim.kit
import sim.plots

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "api.md"
MODULES = sim, sim.kit, sim.plots
# Users are given these, and never call the class.
NOT_CALLED = sim.SimError, sim.kit.Cards, sim.kit.Strategy, sim.kit.View
START = """\
<!-- `make publish` writes this page. To change it, edit the docstrings. -->
# Python API

This page has what `help()` shows for every public function and class. The examples assume
`import sim` and `from sim.kit import *`."""


def public(module):
    """The module's public functions and classes, by their full names."""
    things = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    return {
        f"{module.__name__}.{name}": thing
        for name, thing in things.items()
        if inspect.isfunction(thing) or inspect.isclass(thing)
    }


def arguments_of(thing):
    if thing in NOT_CALLED:
        return []
    typed = inspect.signature(thing).parameters.values()
    return [each.replace(annotation=each.empty) for each in typed if each.name != "self"]


def call_of(name, thing):
    return f"{name}{inspect.Signature(arguments_of(thing))}"


def as_markdown(docstring):
    fenced = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", docstring)
    return re.sub(r"`docs/(\S+\.md)`", r"[\1](../\1)", fenced)


def members_of(thing):
    """A line for each method and property. The view's have a page of their own."""
    for name, member in vars(thing).items() if thing is not sim.kit.View else ():
        if not name.startswith("_") and (
            isinstance(member, property) or inspect.isfunction(member)
        ):
            label = name if isinstance(member, property) else call_of(name, member)
            yield f"- `{label}`: {' '.join(inspect.getdoc(member).split())}"


def page():
    parts = [START]
    for module in MODULES:
        things = public(module)
        parts.append(f"## `{module.__name__}`")
        if module is sim.plots:
            parts.append(as_markdown(inspect.getdoc(module)))
        parts.append(
            ", ".join(f"[`{n.split('.')[-1]}`](#{n.replace('.', '').lower()})" for n in things)
        )
        for name, thing in things.items():
            parts.append(f"### `{name}`")
            if thing not in NOT_CALLED:
                parts.append(f"`{call_of(name, thing)}`")
            parts.append(as_markdown(inspect.getdoc(thing)))
            if inspect.isclass(thing):
                parts.append("\n".join(members_of(thing)))
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
