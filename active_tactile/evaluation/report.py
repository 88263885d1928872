"""An evaluation as one HTML page that needs no other file and runs no script."""

import base64
import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imsave

from active_tactile.evaluation import plots, report_figures, scores
from active_tactile.evaluation.evaluation import Evaluation, error_name, label_of
from active_tactile.evaluation.outcome import Outcome
from active_tactile.evaluation.verdict import judge
from active_tactile.hardware.sdh.pad_image import PLACES
from active_tactile.inference.arrays import Array
from active_tactile.probing import Quantity
from active_tactile.storage import replacing

_FIGURES = (
    report_figures.paired,
    report_figures.error,
    report_figures.coverage,
    report_figures.estimate_against_truth,
    report_figures.belief_narrowing,
    report_figures.actions_chosen,
    report_figures.learned_model,
)
_TRACE_SIZE = (240, 80)


def write_report(path: str | Path, evaluation: Evaluation, sources: Sequence[str]) -> None:
    """`sources` name the recordings. Every value is escaped on its way into the page."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("active_tactile.evaluation", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        label=label_of,
        colour=plots.colour_of,
        figure=scores.figure,
        error_name=error_name,
        value=_value,
        typical_error=_typical_error,
        mistakes=_mistakes,
        pads=_pads_image,
        trace=_trace_points,
    )
    with matplotlib.rc_context(plots.STYLE):
        figures = {draw.__name__: list(map(_panel, draw(evaluation))) for draw in _FIGURES}
    page = environment.get_template("report.html").render(
        **vars(evaluation),
        judged=[evaluation.judged(index) for index in range(len(evaluation.quantities))],
        after=evaluation.spending(evaluation.budget),
        verdict=judge(evaluation),
        sources=sources,
        figures=figures,
        numbers=_data_uri("text/csv", _numbers(evaluation)),
        trace_size=_TRACE_SIZE,
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _value(state: float, quantity: Quantity) -> str:
    if quantity.classes:
        return quantity.classes[int(state)]
    return quantity.with_unit(quantity.number(float(quantity.from_state(state))))


def _typical_error(outcome: Outcome, quantity: Quantity) -> str:
    """The median, which no single specimen can move."""
    median = float(np.sqrt(np.median(outcome.squared_errors[:, -1])))
    if quantity.logarithmic:
        return f"× {10**median:.3g}"
    return f"{100 * median:.2g} points" if quantity.is_share else _value(median, quantity)


def _mistakes(outcome: Outcome, quantity: Quantity) -> list[tuple[tuple[str, str], int]]:
    """How often each class was taken for another."""
    answers = [
        (_value(truth, quantity), "none of these" if outside else _value(answer, quantity))
        for truth, answer, outside in zip(
            outcome.states[:, 0], outcome.means[:, -1, 0], outcome.outside_model[:, -1], strict=True
        )
    ]
    return Counter(pair for pair in answers if pair[0] != pair[1]).most_common()


def _panel(figure: Figure) -> dict[str, str]:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    image = _data_uri("image/svg+xml", drawing.getvalue())
    return {"title": figure.axes[0].get_title(), "image": image}


def _numbers(evaluation: Evaluation) -> bytes:
    """The main quantity's figures after each step, for drawing them elsewhere."""
    text = io.StringIO()
    table = csv.writer(text)
    for number, (strategy, outcome) in enumerate(evaluation.outcomes.items()):
        columns = scores.by_step(outcome.of(0), evaluation)
        if not number:
            table.writerow(["strategy", evaluation.terms.step, *columns])
        rows = zip(*columns.values(), strict=True)
        table.writerows([strategy, step, *row] for step, row in enumerate(rows, 1))
    return text.getvalue().encode()


def _pads_image(texels: Array, brightest: float) -> str:
    """One pixel a texel: the three fingers side by side, fingertips at the top."""
    image = io.BytesIO()
    imsave(image, np.append(texels, np.nan)[PLACES], 0, max(brightest, 1), "magma", "png")
    return _data_uri("image/png", image.getvalue())


def _trace_points(load: Array) -> str:
    """An SVG polyline's points, on axes that include zero."""
    load = load[np.isfinite(load[:, 1])]
    load = load - load.min(axis=0, initial=0)
    points = load / np.maximum(load.max(axis=0, initial=0), 1e-9) * (1, -0.95) * _TRACE_SIZE
    return " ".join(f"{x:.1f},{y + _TRACE_SIZE[1]:.1f}" for x, y in points)


def _data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
