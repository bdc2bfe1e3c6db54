"""Maps, their outlines, and the charts of strata."""

import json
import re
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import shapely

import stratune
from stratune.charts import atlas, shapes
from stratune.charts.chart import lines
from stratune.io.geojson import read_outlines


def frame(ids):
    rng = np.random.default_rng(1)
    return pl.DataFrame({"id": ids, "a": rng.normal(size=len(ids)), "b": rng.normal(size=len(ids))})


def stratify(table, n_strata=2, **options):
    return stratune.stratify(table, id="id", variables="a,b", n_strata=n_strata, jobs=1, **options)


def marks(chart):
    return {layer["mark"]["type"] for layer in chart.spec["layer"]}


def texts(svg):
    return [re.sub("<.*?>", "", text) for text in re.findall("<text.*?>(.*?)</text>", svg)]


def collection(polygons, **properties):
    rows = pl.DataFrame(properties).to_dicts()
    features = [
        {"id": str(number), "geometry": polygon.__geo_interface__, "properties": row}
        for number, (polygon, row) in enumerate(zip(polygons, rows, strict=True))
    ]
    return {"type": "FeatureCollection", "features": features}


def test_a_map_uses_the_best_geography_that_there_is(tmp_path):
    names = [f"p{number}" for number in range(8)]
    assert "First component" in stratify(frame(names)).map().svg()
    assert "Longitude" in stratify(frame(names).with_columns(Lat=np.arange(8.0), LON=np.arange(8.0))).map().svg()
    assert "geoshape" in marks(stratify(frame([str(1001 + 2 * number) for number in range(8)])).map())
    assert "geoshape" not in marks(stratify(frame([str(90001 + number) for number in range(8)])).map())

    squares = collection([shapely.box(x, 0, x + 1, 1) for x in range(7)], CODE=[name.upper() for name in names[:7]])
    (tmp_path / "map.json").write_text(json.dumps(squares), encoding="utf-8")
    stratify(frame(names), geojson=tmp_path / "map.json", out=tmp_path / "out")
    drawn = stratune.load(tmp_path / "out").map()
    assert "geoshape" in marks(drawn) and "no outline: 1" in drawn.svg()
    with pytest.raises(stratune.InputError, match="No polygon"):
        stratify(frame([f"q{number}" for number in range(8)]), geojson=tmp_path / "map.json")


def test_a_psu_of_several_rows_stands_at_their_mean(towns):
    table = towns.head(12).select(
        "code", "people", "y", pair=pl.format("P{}", pl.col("y") // 2), lat="y", lon=pl.col("y") * 2
    )
    result = stratune.design(frame=table, id="code", psu="pair", size="people", variables="people", n_strata=1)
    points = next(layer for layer in result.map().spec["layer"] if layer["mark"]["type"] == "point")["data"]["values"]
    assert sorted((point["x"], point["y"]) for point in points) == [(4 * n + 1, 2 * n + 0.5) for n in range(6)]


def test_a_tables_row_numbers_do_not_pass_for_its_codes():
    squares = [shapely.box(x, 0, x + 1, 1) for x in range(3)]
    table = SimpleNamespace(__geo_interface__=collection(squares, code=[2, 1, 0]))
    outlines = read_outlines(table, pl.Series(["0", "1", "2"]))
    assert dict(outlines.group_by("id").agg(pl.min("x")).rows()) == {"2": 0, "1": 1, "0": 2}


@pytest.mark.parametrize("text", ["[]", '{"features": [{"geometry": {"type": "Polygon", "coordinates": [[1]]}}]}'])
def test_a_file_that_is_not_geojson_is_refused(text, tmp_path):
    (tmp_path / "map.json").write_text(text, encoding="utf-8")
    with pytest.raises(stratune.InputError, match="Expected a GeoJSON FeatureCollection"):
        read_outlines(tmp_path / "map.json", pl.Series(["a"]))


@pytest.mark.parametrize("content", [b"{", b"\x00\x00\x27\x0a\xff\xfe\xe8"])
def test_a_shapefile_or_a_broken_file_is_refused_with_a_cure(content, tmp_path):
    (tmp_path / "map.shp").write_bytes(content)
    with pytest.raises(stratune.InputError, match="Convert a shapefile first"):
        read_outlines(tmp_path / "map.shp", pl.Series(["a"]))


def test_points_are_no_outlines():
    table = SimpleNamespace(__geo_interface__=collection([shapely.Point(0, 0)], code=["a"]))
    with pytest.raises(stratune.InputError, match="must be polygons"):
        read_outlines(table, pl.Series(["a"]))


def test_outlines_are_simplified_and_keep_their_holes_and_islands():
    ring, island = shapely.Point(0, 0).buffer(10, 5000) - shapely.box(-1, -1, 1, 1), shapely.box(20, 0, 22, 2)
    crossed = shapely.Polygon([(30, 0), (34, 4), (34, 0), (30, 2)])
    table = collection([ring | island, crossed], code=["a", "b"])
    outlines = read_outlines(table, pl.Series(["a", "b"]))
    ids, read = shapes.from_corners(outlines)
    assert outlines.height < 200 and ids.to_list() == ["a", "b"] and shapely.is_valid(read).all()
    assert shapely.area(read[0] ^ (ring | island)) < 0.5 and not read[0].contains(shapely.Point(0, 0))


def test_a_groups_border_has_no_cracks_where_neighbours_do_not_quite_meet():
    squares = np.array([shapely.box(x, y, x + 0.999, y + 0.999) for x in range(10) for y in range(10)])
    halves = shapes.regions(squares, np.arange(100) // 50)
    assert shapely.length(halves) == pytest.approx([30, 30], abs=0.05)


def test_a_country_on_both_sides_of_180_degrees_stays_in_one_piece(tmp_path):
    islands = collection([shapely.box(x, -17, x + 1, -16) for x in (177, 179, -180, -178)], code=list("abcd"))
    (tmp_path / "map.json").write_text(json.dumps(islands), encoding="utf-8")
    layers = stratify(frame(list("abcd")), geojson=tmp_path / "map.json").map().spec["layer"]
    low, high = layers[-1]["encoding"]["x"]["scale"]["domain"]
    assert 176 < low < 177 and 183 < high < 184


def test_a_close_up_fills_its_frame_and_shows_the_borders(redesign):
    east = redesign.strata.filter(group="East")["stratum"]
    spec = redesign.map(*east).spec
    areas = next(layer for layer in spec["layer"] if layer.get("name") == "areas")["data"]["values"]
    corners = np.vstack([ring for area in areas for part in area["geometry"]["coordinates"] for ring in part])
    assert (np.ptp(corners, axis=0) / [spec["width"], spec["height"]] > 0.9).all()
    assert "borders of the groups" in redesign.map().svg()


def test_classes_that_are_not_regions_get_no_borders(town_settings, towns):
    table = towns.with_columns(region=pl.Series(["town", "village"] * 120))
    assert "borders" not in stratune.design(seed=1, **town_settings | {"frame": table}).map().svg()


def test_us_codes_get_their_names():
    assert atlas.county_names(pl.Series(["16001", "72001"])).to_list() == ["Ada, Idaho", None]
    names = atlas.state_names(pl.Series(["AK", "DC", "IA", "NV", "TX", "WY", "PR", None])).to_list()
    assert names == ["Alaska", "District of Columbia", "Iowa", "Nevada", "Texas", "Wyoming", "Puerto Rico", None]
    assert atlas.state_names(pl.Series(["PA", "MA", "SP"])).null_count() == 3, "these are states of Brazil"


@pytest.mark.parametrize(("count", "n_strata"), [(1, 1), (3, 3), (40, 20)])
def test_odd_stratifications_have_a_report(count, n_strata):
    page = stratify(frame([f"p{number}" for number in range(count)]), n_strata).report_html()
    assert page.count("Total and centre") == n_strata and "NaN" not in page
    assert "no column called name" in page


@pytest.mark.parametrize(("bound", "word"), [("min_size", "least"), ("max_size", "greatest")])
def test_one_size_bound_is_drawn_as_one_line(bound, word):
    drawn = stratify(frame(list("abcdefgh")), **{bound: 2 if bound == "min_size" else 6}).size_chart()
    assert marks(drawn) == {"rule", "circle"} and f"the {word} size allowed" in drawn.svg()


def test_long_names_are_wrapped_and_not_cut(redesign):
    for drawn in (redesign.profile_chart(), redesign.variance_chart()):
        assert set(redesign.settings["variables"]) <= set(texts(drawn.svg()))
    assert all("".join(lines(text, 5)) == text for text in ("", "a b", "abcdefghijkl", "ab_cdefg hi\nj/k  "))


@pytest.mark.parametrize("numbers", [[5, 6], list(range(2, 13))])
def test_an_axis_of_strata_has_whole_numbers(numbers):
    table = frame([f"p{number}" for number in range(24)])
    drawn = stratune.tradeoff(table, id="id", variables="a,b", n_strata=numbers, tolerance=1, time_limit=0.1).chart()
    labels = texts(drawn.svg())
    assert labels[: labels.index("Number of strata")] == list(map(str, numbers))
