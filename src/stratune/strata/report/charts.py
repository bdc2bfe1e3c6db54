"""Charts of the strata's sizes and profiles, and of the search."""

import polars as pl

from stratune.charts.chart import (
    BLUE,
    COLOURS,
    INK,
    ORANGE,
    PALE,
    WIDTH,
    Chart,
    Spec,
    amount,
    category,
    chart,
    keyed,
    layer,
    named_rows,
)
from stratune.charts.page import Summary, Tables

OBJECTIVES = {"trace-w": "Trace(W)", "between-psu": "Between-PSU variance"}
MOST_STRATA = 200


def _stratum_axis(strata: pl.Series) -> Spec:
    shown = strata.gather_every(-(-len(strata) // 24)).to_list()
    return category("stratum", "Stratum", axis={"labelAngle": 0, "values": shown})


def size_chart(tables: Tables, summary: Summary) -> Chart:
    """Each stratum's size, with the bounds that were set: a bar between two, or a line for one."""
    strata, settings = tables["strata"], summary["settings"]
    table = strata.head(MOST_STRATA).select("stratum", "size", "min_size", "max_size")
    x, title = _stratum_axis(table["stratum"]), f"Size ({settings['size'] or 'PSUs'})"
    given = [name for name in ("min_size", "max_size") if settings[name] is not None]
    if len(given) == 1:
        bound = layer(table.head(1), "rule", {"color": INK, "strokeDash": [5, 3]}, y=amount(given[0], title, scale={}))
        note = f"The dashed line is the {'least' if given == ['min_size'] else 'greatest'} size allowed."
    else:
        bound = layer(
            table, "bar", {"color": PALE}, x=x, y=amount("min_size", title, scale={}), y2={"field": "max_size"}
        )
        note = "Grey bars show the bounds."
    style = {"color": BLUE, "opacity": 1, "size": 60 if table.height < 50 else 22}
    sizes = layer(table, "circle", style, x=x, y=amount("size", title, scale={"zero": False, "padding": 8}))
    return chart("Stratum sizes", note + _cut(strata), width=WIDTH, height=170, layer=[bound, sizes])


def profile_chart(profiles: pl.DataFrame) -> Chart:
    """How each stratum's centre differs from its group's mean."""
    strata = profiles["stratum"].unique(maintain_order=True)
    table = profiles.filter(pl.col("stratum") <= MOST_STRATA).select("stratum", "variable", pl.col("score").round(2))
    colour = amount("score", None, scale={"scheme": "blueorange", "domain": [-2.5, 2.5], "clamp": True})
    x, (y, height) = _stratum_axis(strata.head(MOST_STRATA)), named_rows(table["variable"])
    layers = [layer(table, "rect", x=x, y=y, color=colour)]
    if len(strata) <= 20:
        text = {"fontSize": 11, "opacity": {"expr": "bandwidth('x') < 26 ? 0 : 1"}}
        for style in ({"stroke": "white", "strokeWidth": 2.5, "strokeJoin": "round"}, {"color": INK}):
            layers.append(layer(table, "text", text | style, x=x, y=y, text=amount("score", None, format=".1f")))
    note = f"Its centre, in standard deviations from its group's mean.{_cut(strata)}"
    return chart("Profile of each stratum", note, width=WIDTH, height=height, layer=layers)


def _cut(strata: pl.DataFrame | pl.Series) -> str:
    return f" The first {MOST_STRATA} strata are shown." if len(strata) > MOST_STRATA else ""


def progress_chart(tables: Tables, summary: Summary) -> Chart:
    """The best value found against the work done, in each of the largest groups."""
    groups = tables["groups"].sort("count", descending=True, maintain_order=True).head(len(COLOURS))
    several, name = tables["groups"].height > 1, OBJECTIVES[summary["objective"]]
    final = groups.select("group", final="objective_value", bound="objective_bound")
    steps = tables["progress"].join(final, "group", nulls_equal=True, maintain_order="left")
    scale = 100 / pl.col("final") if several else 1
    table = steps.filter(pl.col("final") > 0).select(
        "group", pl.col("iteration").clip(1), value=scale * pl.col("objective_value"), bound=scale * pl.col("bound")
    )
    title = f"{name}, as % of the final value" if several else name
    x = amount(
        "iteration",
        "Work done (iterations, logarithmic scale)",
        scale={"type": "log"},
        axis={"format": "~s", "tickCount": 5},
    )
    key = {"color": keyed("group", groups["group"].to_list())["color"] | {"legend": {"columns": 4}}} if several else {}
    style = {"interpolate": "step-after", "color": BLUE, "point": {"color": BLUE}}
    bounds = table.select("group", "bound").drop_nulls("bound").unique(maintain_order=True)
    layers = [
        layer(table, "line", style, x=x, y=amount("value", title, axis={"format": ",.7~g"}), **key),
        layer(bounds, "rule", {"strokeDash": [5, 3], "color": INK}, y=amount("bound", title), **key),
    ]
    notes = ["A dashed line is a proven lower bound."] if bounds.height else []
    notes += [f"The {groups.height} largest groups are shown."] if groups.height < tables["groups"].height else []
    return chart("The best strata found so far", " ".join(notes), width=WIDTH, height=170, layer=layers)


def comparison_chart(tables: Tables, summary: Summary) -> Chart:
    """Each existing and each new stratum, by its distance from the target size and its spread."""
    names = [f"existing ({summary['settings']['compare']})", "new"]
    table = pl.concat(
        tables[source].head(10 * MOST_STRATA).select(pl.col("deviation") * 100, "objective_value", which=pl.lit(name))
        for source, name in zip(("compared_strata", "strata"), names, strict=True)
    )
    marks = layer(
        table,
        "point",
        {"filled": True, "size": 60, "opacity": 0.85},
        x=amount("deviation", "Size, above or below the target (%)"),
        y=amount("objective_value", f"{OBJECTIVES[summary['objective']]} of the stratum", zero=True),
        **keyed("which", names, [ORANGE, BLUE]),
    )
    return chart("Existing and new strata", "Lower is more homogeneous.", width=WIDTH, height=200, **marks)
