"""What the pages of studies withhold."""

import polars as pl

import stratune

COLUMNS = {"id": "unit", "value": "jobs", "cells": "industry,area", "fit_by": "industry"}


def test_a_samples_annex_gives_its_design_and_not_its_seed(survey):
    result = stratune.sample(survey[0].filter(period=0), id="unit", value="jobs", classes=[120], n=90, seed=918273645)
    page = result.report_html()
    assert "90 in all" in page and "taken whole" in page and "918273645" not in page and "secret" not in page


def test_scores_of_unsafe_cells_are_withheld(survey):
    hidden, shown = (
        stratune.evaluate(
            survey[0], census=survey[1], methods="robust,loess", stratum="weight", show_units=show, **COLUMNS
        )
        for show in (False, True)
    )
    assert "Hamlet" not in hidden.report_html() and "Hamlet" in shown.report_html()


def test_the_largest_error_is_withheld_if_it_is_an_unsafe_cells(survey):
    at_fault = (pl.col("area") == "Hamlet") & (pl.col("period") == 2)
    census = survey[1].with_columns(pl.col("jobs") + 900_000 * at_fault)
    hidden, shown = (
        stratune.evaluate(survey[0], census=census, methods="robust", show_units=show, **COLUMNS)
        for show in (False, True)
    )
    least, most = (f"{end:,.1f}" for end in hidden.cells["revision"].sort().gather([0, -1]))
    assert least.startswith(("-899,", "-900,")) and least in shown.report_html()
    assert least not in hidden.report_html() and most in hidden.report_html()
