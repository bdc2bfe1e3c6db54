"""A chart's pictures for a page: one for a desk and for paper, and one for a telephone, so that no text shrinks."""

import re
from typing import NamedTuple

from stratune.charts.chart import Chart, Spec

WIDE, NARROW = 800, 356
SHRINKS_TO = 0.9
"""A picture may be shown at this share of its size, and still be read."""
LEAST_PLOT = 120


class Pictures(NamedTuple):
    """SVG texts. `narrow` is empty where one picture serves all screens."""

    wide: str
    narrow: str


def pictures(chart: Chart) -> Pictures:
    """The chart without its title, which the page sets as text. So does it set the key of a map of outlines."""
    spec = untitled(chart)
    if "key" in spec.get("usermeta", {}):
        layers = [layer for layer in spec["layer"] if layer.get("name") != "key"]
        return Pictures(Chart(_with_legend(spec | {"layer": layers}, disable=True)).svg(), "")
    wide = _fitted(spec, WIDE)
    if _width(wide) * SHRINKS_TO <= NARROW:
        return Pictures(wide, "")
    stacked = {"vconcat" if name == "hconcat" else name: part for name, part in spec.items()}
    return Pictures(wide, _fitted(_with_legend(_resized(stacked, NARROW - 70), columns=2, gradientLength=150), NARROW))


def untitled(chart: Chart) -> Spec:
    """The specification of the picture alone."""
    return {name: part for name, part in chart.spec.items() if name != "title"}


def _with_legend(spec: Spec, **legend: object) -> Spec:
    return spec | {"config": spec["config"] | {"legend": spec["config"]["legend"] | legend}}


def _fitted(spec: Spec, room: int) -> str:
    """Labels take what width they need, which is known only once they are drawn. The plots get the rest."""
    picture = Chart(spec).svg()
    excess = _width(picture) - room
    plot = (spec.get("hconcat") or spec.get("vconcat") or [spec])[0].get("width")
    if excess <= 0 or not isinstance(plot, int | float):
        return picture
    return Chart(_resized(spec, max(LEAST_PLOT, plot - excess / len(spec.get("hconcat", [spec]))))).svg()


def _resized(spec: Spec, width: float) -> Spec:
    """Each plot at this width. A map keeps its shape."""
    for name in spec.keys() & {"hconcat", "vconcat"}:
        return spec | {name: [_resized(panel, width) for panel in spec[name]]}
    if spec.get("usermeta", {}).get("map"):
        return spec | {"width": width, "height": spec["height"] * width / spec["width"]}
    return spec | {"width": width}


def _width(svg: str) -> float:
    return float(re.findall(r' width="([\d.]+)"', svg[:400])[0])
