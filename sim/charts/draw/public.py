"""Makes a function of `sim.plots` from one that declares a chart."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from matplotlib.figure import Figure

from sim.charts.chart import Chart
from sim.charts.draw.figure import WIDE, Size, Where, draw_on, letters_in, new_figure, read_size
from sim.charts.draw.text import OWN_FONT, read_font, warn_of_missing
from sim.charts.words import Words, read_labels, read_language, say, speaking
from sim.common.errors import SimError

_SHARED = "It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments."


def reworded(chart: Chart, **texts: object) -> Chart:
    """With a user's own title, subtitle and note, where they are not None."""
    own: dict[str, Any] = {name: say(str(text)) for name, text in texts.items() if text is not None}
    return dataclasses.replace(chart, **own)


def plot(declare: Callable[..., Chart]) -> Callable[..., Figure]:
    def draw(
        *arguments: Any,
        ax: Where = None,
        title: str | None = None,
        subtitle: str | None = None,
        note: str | None = None,
        size: Size | None = None,
        language: str = "en",
        labels: Mapping[str, str] | None = None,
        font: str | None = None,
        **options: Any,
    ) -> Figure:
        if size is not None and ax is not None:
            raise SimError("The figure of ax has its own size, so give size or ax, not both.")
        width, height = (WIDE, None) if size is None else read_size(size)
        family, own = OWN_FONT if font is None else read_font(font), read_labels(labels)
        with speaking(Words(read_language(language, labelled=bool(own)), own)):
            chart = declare(*arguments, **options)
            chart = reworded(chart, title=title, subtitle=subtitle, note=note)
            if ax is None:
                figure: Figure = new_figure(chart, width, height, family)
            else:
                figure = draw_on(chart, ax, family)
        warn_of_missing(letters_in(figure), family)
        return figure

    own, every = (inspect.signature(each).parameters.values() for each in (declare, draw))
    shared = [each for each in every if each.kind is each.KEYWORD_ONLY]
    functools.update_wrapper(draw, declare, ("__name__", "__qualname__", "__doc__"))
    draw.__module__ = "sim.plots"
    draw.__doc__ = (inspect.getdoc(declare) or "").replace("\n\n>>>", f"\n{_SHARED}\n\n>>>", 1)
    draw.__signature__ = inspect.Signature([*own, *shared], return_annotation=Figure)  # type: ignore[attr-defined]
    return draw
