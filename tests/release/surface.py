"""The public names, arguments and flags, as plain data."""

import inspect

import typer

import sim
from sim.cli import app
from sim.kit import strategy

HANDS = [" ".join(rank + suit for rank in "23456789TJQKA") for suit in "CDHS"]


def _arguments(function):
    """Each argument's place (None if it has only a name) and default (None if it has none)."""
    found = inspect.signature(function).parameters.values()
    return {
        each.name: [
            None if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else place,
            None if each.default is each.empty else repr(each.default),
        ]
        for place, each in enumerate(found)
        if not each.name.startswith("_")
    }


def _members(thing):
    names = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())}
    kind = thing if isinstance(thing, type) else type(thing)
    return {
        name: _arguments(member) if inspect.isfunction(member := getattr(kind, name, 0)) else {}
        for name in sorted(names)
        if not name.startswith("_")
    }


def _returned():
    """Objects that users are handed, and cannot import."""
    views, small = [], {"deals": 8, "seed": 1}

    @strategy(compile=False)
    def peeker(view):
        views.append(view)
        return next(iter(view.legal))

    table = sim.Table("pikk-dama", HANDS)
    table.suggest(peeker)
    return {
        "view.rules": views[0].rules,
        "Table.view()": table.view(0),
        "compare()": sim.compare("hearts", "lowest", "random", **small),
        "tournament()": sim.tournament("hearts", ["lowest", "random"], **small),
        "sweep()": sim.sweep("hearts", {"risk": [1, 2]}, "careful", **small),
        "luck()": sim.luck("hearts", "lowest", "random", deals=200, seed=1),
        "tune()": sim.tune("hearts", "careful", generations=1, confirm=8, **small),
    }


def _commands():
    group = typer.main.get_command(app)
    return {
        f"queensim {name}".strip(): {
            flag if flag.startswith("-") else f"argument {place}": {"required": each.required}
            for place, each in enumerate(command.params)
            for flag in each.opts + each.secondary_opts
        }
        for name, command in {"": group, **group.commands}.items()
    }


def surface():
    found = _commands() | {name: _members(each) for name, each in _returned().items()}
    for module in (sim, sim.kit, sim.plots):
        for name in module.__all__:
            thing, title = getattr(module, name), f"{module.__name__}.{name}"
            found[title] = _arguments(thing) if inspect.isfunction(thing) else {}
            if inspect.isclass(thing) and not issubclass(thing, Exception):
                found[title] = _members(thing)
    return found | {f"{each.__name__}()": _arguments(each) for each in (sim.Table, sim.kit.Param)}
