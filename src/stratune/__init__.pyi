# Written from the settings by docs/make_stub.py. A required setting has a default here, since TOML may supply it.
# ruff: noqa: E501, I001
# fmt: off
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypeVar
from numpy.typing import ArrayLike
from stratune.core.arrays import Floats
from stratune.core.version import __version__ as __version__
from stratune.area.planning.result import PlanResult as PlanResult
from stratune.area.resizing.result import ResizeResult as ResizeResult
from stratune.area.result import DesignResult as DesignResult
from stratune.area.segments.result import SegmentsResult as SegmentsResult
from stratune.business.publication.result import PublishResult as PublishResult
from stratune.business.result import EstimateResult as EstimateResult
from stratune.business.result import RebenchmarkResult as RebenchmarkResult
from stratune.business.sampling.result import SampleResult as SampleResult
from stratune.catalogue import load as load
from stratune.commands.result import Result as Result
from stratune.core.errors import InfeasibleError as InfeasibleError
from stratune.core.errors import InputError as InputError
from stratune.core.errors import RunError as RunError
from stratune.smoothers.api import loess as loess
from stratune.smoothers.api import spline as spline
from stratune.strata.result import StratifyResult as StratifyResult
from stratune.strata.result import TradeoffResult as TradeoffResult
from stratune.studies.result.demonstration import DemoResult as DemoResult
from stratune.studies.result.evaluation import EvaluateResult as EvaluateResult
from stratune.studies.result.simulation import SimulateResult as SimulateResult

class _Table(Protocol):
    @property
    def columns(self) -> Any: ...

_Item = TypeVar("_Item")
Several: TypeAlias = _Item | Iterable[_Item]
Source: TypeAlias = str | PathLike[str] | _Table | Mapping[str, Any] | Result

def stratify(
    frame: Source | None = ..., *, id: str = ..., variables: Several[str] = ..., geojson: Source | None = None,
    start: str | None = None, compare: str | None = None, size: str | None = None, by: Several[str] = (),
    categorical: Several[str] = (), logged: Several[str] = (), n_strata: int | None = None,
    allocation: Literal['proportional', 'even'] = 'proportional',
    strata_per_group: Mapping[Any, int] | str | None = None, tolerance: float | str = 0.1,
    min_size: float | None = None, max_size: float | None = None, min_count: int = 1, max_count: int | None = None,
    together: Several[Several[str | int]] = (), apart: Several[Several[str | int]] = (),
    pin: Mapping[Any, int] | str | None = None, objective: Literal['trace-w', 'between-psu'] = 'trace-w',
    variable_weights: Several[float] | Mapping[str, float] | str | None = None,
    method: Literal['search', 'pseudo-assignment', 'friedman-rubin'] = 'search', restarts: int = 10,
    stop_rule: Literal['trace-w', 'distance-sum'] = 'trace-w', time_limit: float | None = None, search_work: float = 1,
    prove: bool = False, search_seed: int = 0, config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None, format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True,
    overwrite: bool = False, jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> StratifyResult:
    """Group PSUs into homogeneous strata of nearly equal size.

    Args:
        frame: The table of PSUs, one a row. Required.
        id: Column that identifies a PSU. Required.
        variables: Columns in which each stratum should be alike: numbers, or words for categories. Required.
        geojson: Outlines of the frame's rows, for the map: a GeoJSON file or a GeoDataFrame.
        start: Column of existing strata to begin from.
        compare: Column of existing strata to score beside the new ones.
        size: Column of sizes to balance; every PSU counts 1 without it.
        by: Columns whose groups are stratified separately.
        categorical: Columns whose numbers are codes of categories.
        logged: Skewed variables, to be stratified on their logarithm.
        n_strata: The number of strata, over all groups.
        allocation: How groups share the strata: in proportion to size, or so but with an even number each. Choices: proportional, even. Default: proportional.
        strata_per_group: Numbers of strata set by hand, as 'West=10;South=19'. Other groups share the rest.
        tolerance: How far a stratum's size may lie from its group's mean, as a share. Default: 0.1.
        min_size: Least stratum size, in place of a tolerance.
        max_size: Greatest stratum size, in place of a tolerance.
        min_count: Fewest PSUs in a stratum. Default: 1.
        max_count: Most PSUs in a stratum.
        together: PSUs that must share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        apart: PSUs that may not share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        pin: PSUs fixed in numbered strata: ids, as 'a=1;b=2', or a column of stratum numbers.
        objective: What to minimise. Choices: trace-w, between-psu. Default: trace-w.
        variable_weights: A weight for each variable's sum of squares, in order or as 'income=2'; 1 by default.
        method: The solver. Choices: search, pseudo-assignment, friedman-rubin. Default: search.
        restarts: Fresh starts of pseudo-assignment or friedman-rubin, up to 10,000. Default: 10.
        stop_rule: The figure whose repetition ends a run of pseudo-assignment. Choices: trace-w, distance-sum. Default: trace-w.
        time_limit: Seconds to spend over all groups, in place of a fixed amount of work.
        search_work: The search's fixed amount of work, as a multiple of the usual. Default: 1.
        prove: Compute a lower bound, and prove optimality where possible.
        search_seed: Seed of the solver. Default: 0.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        Each PSU's stratum in `assignment`, the strata's sizes and centres in `strata`, and the objective's value.

    Example:
        >>> columns = {"id": "id", "size": "population", "variables": ["median_income", "latitude", "longitude"]}
        >>> stratune.stratify("demo/northeast.csv", n_strata=6, **columns).strata.height
        6
    """

def tradeoff(
    frame: Several[Source] = ..., *, id: str = ..., variables: Several[str] = ..., size: str = '',
    objective: Literal['trace-w', 'between-psu'] | None = None, n_strata: Several[int] | str = (),
    tolerance: Several[float | str] | str = (0.1,), keep_strata: Several[float] | str = (),
    other_variables: Several[str] = (), summed: Several[str] = (), averaged: Several[str] = (),
    missing: Literal['error', 'group-mean'] = 'error', psu: str | None = None, no_psu: Several[str] | None = None,
    name: Several[str] = (), by: Several[str] = (), self_representing: float | None = None,
    self_representing_psus: Several[str] = (), total_psus: float | Mapping[Any, float] | str | None = None,
    psus_per_stratum: int = 1, selection: Literal['balanced', 'independent'] = 'balanced', balance: Several[str] = (),
    domains: Several[str] = (), draws: int | None = None, stratum_size: Mapping[Any, float] | str | None = None,
    adjacency: Source | None = None, adjacency_columns: Several[str] | None = None, area: str | None = None,
    min_psu_size: float = 7500, max_psu_area: float = 3000, merge_within: Several[str] = ('state',),
    sampling_rate: float | Mapping[Any, float] | str | None = None, workload: str | None = None,
    previous: Source | None = None, overlap: Literal['ohlsson', 'ernst', 'independent'] | None = None,
    previous_columns: Mapping[str, str] | str | None = None, previous_independent: bool = False,
    previous_ids: Mapping[Any, str] | str | None = None, seed: int | None = None, geojson: Source | None = None,
    start: str | None = None, compare: str | None = None, categorical: Several[str] = (), logged: Several[str] = (),
    allocation: Literal['proportional', 'even'] = 'proportional',
    strata_per_group: Mapping[Any, int] | str | None = None, min_size: float | None = None,
    max_size: float | None = None, min_count: int = 1, max_count: int | None = None,
    together: Several[Several[str | int]] = (), apart: Several[Several[str | int]] = (),
    pin: Mapping[Any, int] | str | None = None,
    variable_weights: Several[float] | Mapping[str, float] | str | None = None,
    method: Literal['search', 'pseudo-assignment', 'friedman-rubin'] = 'search', restarts: int = 10,
    stop_rule: Literal['trace-w', 'distance-sum'] = 'trace-w', time_limit: float | None = None, search_work: float = 1,
    prove: bool = False, search_seed: int = 0, config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None, format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True,
    overwrite: bool = False, jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> TradeoffResult:
    """Try several numbers of strata, tolerances or holds on earlier strata, and list what each achieves.

    Args:
        frame: The table of PSUs, one a row, or the TOML file of a design. Required.
        id: Column that identifies a row. Required.
        variables: Columns in which each stratum should be alike: numbers, or words for categories. Required.
        size: Column of sizes to balance; every PSU counts 1 without it. Default: .
        objective: What to minimise: trace-w by default, or between-psu for a design. Choices: trace-w, between-psu.
        n_strata: The numbers of strata to try.
        tolerance: The tolerances to try. Default: 0.1.
        keep_strata: With --previous, how firmly to hold the strata near the earlier ones, as 0,0.1,1.
        other_variables: Further columns whose variance is reported.
        summed: Variables that are counts, to be summed and not averaged.
        averaged: Variables that are means or rates, but look like counts.
        missing: What to do when a PSU has no value of a variable. Choices: error, group-mean. Default: error.
        psu: Column whose shared values form PSUs. A county without a value is its own PSU.
        no_psu: Codes in that column which mean none, such as 99999. Usual ones are found unnamed.
        name: Columns that name a PSU. The first that has a value is used.
        by: Columns whose groups are stratified separately.
        self_representing: PSUs of at least this size are selected with certainty.
        self_representing_psus: Further PSUs to select with certainty: codes, names, or a column of yes and no.
        total_psus: In place of --n-strata, the PSUs in the sample, or each group's as 'West=9;East=12'. The largest become certain.
        psus_per_stratum: PSUs to draw from each stratum. Default: 1.
        selection: Draw the strata together, to hold the variables' totals, or each by itself. Choices: balanced, independent. Default: balanced.
        balance: Further columns to balance on: numbers, or categories whose counts are controlled.
        domains: Columns for whose categories the variance is reported too; those of --by by default.
        draws: Trial samples to write, in the table draws; up to a million.
        stratum_size: In place of --n-strata, each class's stratum size, as 'metro=3e6;micro=1e6'.
        adjacency: Table of neighbouring counties. With it, small counties without a PSU are merged.
        adjacency_columns: Its two columns of ids, if it has others too.
        area: Column of land areas, for merging.
        min_psu_size: The size that merged PSUs should reach. Default: 7500.
        max_psu_area: The area that merged PSUs may not exceed. Default: 3000.
        merge_within: Columns in which merged counties must agree. Default: state.
        sampling_rate: Overall sampling rate, or each group's as 'West=0.001;East=0.002'. Workloads follow.
        workload: Column that counts the units to be sampled, such as households; the size by default.
        previous: An earlier design's folder, or a table, whose sample is kept where possible.
        overlap: How to keep it: ernst by default, but ohlsson where all strata are independent. Choices: ohlsson, ernst, independent.
        previous_columns: That table's names for id, psu, stratum, probability and selected, as 'psu=CODE'.
        previous_independent: State that the strata of that table were drawn independently of each other.
        previous_ids: Counties whose id has changed since the earlier design, as 'old=new;old=new'.
        seed: Seed of the draw. Without it a fresh one is taken and recorded.
        geojson: Outlines of the frame's rows, for the map: a GeoJSON file or a GeoDataFrame.
        start: Column of existing strata to begin from.
        compare: Column of existing strata to score beside the new ones.
        categorical: Columns whose numbers are codes of categories.
        logged: Skewed variables, to be stratified on their logarithm.
        allocation: How groups share the strata: in proportion to size, or so but with an even number each. Choices: proportional, even. Default: proportional.
        strata_per_group: Numbers of strata set by hand, as 'West=10;South=19'. Other groups share the rest.
        min_size: Least stratum size, in place of a tolerance.
        max_size: Greatest stratum size, in place of a tolerance.
        min_count: Fewest PSUs in a stratum. Default: 1.
        max_count: Most PSUs in a stratum.
        together: PSUs that must share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        apart: PSUs that may not share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        pin: PSUs fixed in numbered strata: ids, as 'a=1;b=2', or a column of stratum numbers.
        variable_weights: A weight for each variable's sum of squares, in order or as 'income=2'; 1 by default.
        method: The solver. Choices: search, pseudo-assignment, friedman-rubin. Default: search.
        restarts: Fresh starts of pseudo-assignment or friedman-rubin, up to 10,000. Default: 10.
        stop_rule: The figure whose repetition ends a run of pseudo-assignment. Choices: trace-w, distance-sum. Default: trace-w.
        time_limit: Seconds to spend over all groups, in place of a fixed amount of work.
        search_work: The search's fixed amount of work, as a multiple of the usual. Default: 1.
        prove: Compute a lower bound, and prove optimality where possible.
        search_seed: Seed of the solver. Default: 0.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The table `tradeoff`, with a row for each case. Given a design, it has each variable's CV and the PSUs kept.

    Example:
        >>> columns = {"id": "id", "size": "population", "variables": ["median_income", "latitude", "longitude"]}
        >>> stratune.tradeoff("demo/northeast.csv", n_strata=[4, 6], **columns).tradeoff.height
        2
    """

def design(
    config: str | PathLike[str] | None = None, *, frame: Several[Source] = ..., id: str = ..., size: str = ...,
    variables: Several[str] = ..., other_variables: Several[str] = (), summed: Several[str] = (),
    averaged: Several[str] = (), missing: Literal['error', 'group-mean'] = 'error', psu: str | None = None,
    no_psu: Several[str] | None = None, name: Several[str] = (), by: Several[str] = (),
    self_representing: float | None = None, self_representing_psus: Several[str] = (),
    total_psus: float | Mapping[Any, float] | str | None = None, psus_per_stratum: int = 1,
    objective: Literal['trace-w', 'between-psu'] = 'between-psu',
    selection: Literal['balanced', 'independent'] = 'balanced', balance: Several[str] = (), domains: Several[str] = (),
    draws: int | None = None, stratum_size: Mapping[Any, float] | str | None = None, adjacency: Source | None = None,
    adjacency_columns: Several[str] | None = None, area: str | None = None, min_psu_size: float = 7500,
    max_psu_area: float = 3000, merge_within: Several[str] = ('state',),
    sampling_rate: float | Mapping[Any, float] | str | None = None, workload: str | None = None,
    previous: Source | None = None, overlap: Literal['ohlsson', 'ernst', 'independent'] | None = None,
    keep_strata: float = 0, previous_columns: Mapping[str, str] | str | None = None, previous_independent: bool = False,
    previous_ids: Mapping[Any, str] | str | None = None, seed: int | None = None, geojson: Source | None = None,
    start: str | None = None, compare: str | None = None, categorical: Several[str] = (), logged: Several[str] = (),
    n_strata: int | None = None, allocation: Literal['proportional', 'even'] = 'proportional',
    strata_per_group: Mapping[Any, int] | str | None = None, tolerance: float | str = 0.1,
    min_size: float | None = None, max_size: float | None = None, min_count: int = 1, max_count: int | None = None,
    together: Several[Several[str | int]] = (), apart: Several[Several[str | int]] = (),
    pin: Mapping[Any, int] | str | None = None,
    variable_weights: Several[float] | Mapping[str, float] | str | None = None,
    method: Literal['search', 'pseudo-assignment', 'friedman-rubin'] = 'search', restarts: int = 10,
    stop_rule: Literal['trace-w', 'distance-sum'] = 'trace-w', time_limit: float | None = None, search_work: float = 1,
    prove: bool = False, search_seed: int = 0, out: str | PathLike[str] | None = None,
    format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True, overwrite: bool = False,
    jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> DesignResult:
    """Form PSUs from counties, stratify them, and draw a balanced sample of them.

    Args:
        config: TOML file of settings. Those given beside it override it.
        frame: The table of counties, or a list of tables to join to the first. Required.
        id: Column that identifies a county. Required.
        size: Column of sizes, to which probabilities are proportional. Required.
        variables: Columns in which each stratum should be alike: numbers, or words for categories. Required.
        other_variables: Further columns whose variance is reported.
        summed: Variables that are counts, to be summed and not averaged.
        averaged: Variables that are means or rates, but look like counts.
        missing: What to do when a PSU has no value of a variable. Choices: error, group-mean. Default: error.
        psu: Column whose shared values form PSUs. A county without a value is its own PSU.
        no_psu: Codes in that column which mean none, such as 99999. Usual ones are found unnamed.
        name: Columns that name a PSU. The first that has a value is used.
        by: Columns whose groups are stratified separately.
        self_representing: PSUs of at least this size are selected with certainty.
        self_representing_psus: Further PSUs to select with certainty: codes, names, or a column of yes and no.
        total_psus: In place of --n-strata, the PSUs in the sample, or each group's as 'West=9;East=12'. The largest become certain.
        psus_per_stratum: PSUs to draw from each stratum. Default: 1.
        objective: What the strata minimise. Choices: trace-w, between-psu. Default: between-psu.
        selection: Draw the strata together, to hold the variables' totals, or each by itself. Choices: balanced, independent. Default: balanced.
        balance: Further columns to balance on: numbers, or categories whose counts are controlled.
        domains: Columns for whose categories the variance is reported too; those of --by by default.
        draws: Trial samples to write, in the table draws; up to a million.
        stratum_size: In place of --n-strata, each class's stratum size, as 'metro=3e6;micro=1e6'.
        adjacency: Table of neighbouring counties. With it, small counties without a PSU are merged.
        adjacency_columns: Its two columns of ids, if it has others too.
        area: Column of land areas, for merging.
        min_psu_size: The size that merged PSUs should reach. Default: 7500.
        max_psu_area: The area that merged PSUs may not exceed. Default: 3000.
        merge_within: Columns in which merged counties must agree. Default: state.
        sampling_rate: Overall sampling rate, or each group's as 'West=0.001;East=0.002'. Workloads follow.
        workload: Column that counts the units to be sampled, such as households; the size by default.
        previous: An earlier design's folder, or a table, whose sample is kept where possible.
        overlap: How to keep it: ernst by default, but ohlsson where all strata are independent. Choices: ohlsson, ernst, independent.
        keep_strata: How firmly to hold the strata near the earlier ones: 0 not at all, 1 firmly. Default: 0.
        previous_columns: That table's names for id, psu, stratum, probability and selected, as 'psu=CODE'.
        previous_independent: State that the strata of that table were drawn independently of each other.
        previous_ids: Counties whose id has changed since the earlier design, as 'old=new;old=new'.
        seed: Seed of the draw. Without it a fresh one is taken and recorded.
        geojson: Outlines of the frame's rows, for the map: a GeoJSON file or a GeoDataFrame.
        start: Column of existing strata to begin from.
        compare: Column of existing strata to score beside the new ones.
        categorical: Columns whose numbers are codes of categories.
        logged: Skewed variables, to be stratified on their logarithm.
        n_strata: The number of strata, over all groups.
        allocation: How groups share the strata: in proportion to size, or so but with an even number each. Choices: proportional, even. Default: proportional.
        strata_per_group: Numbers of strata set by hand, as 'West=10;South=19'. Other groups share the rest.
        tolerance: How far a stratum's size may lie from its group's mean, as a share. Default: 0.1.
        min_size: Least stratum size, in place of a tolerance.
        max_size: Greatest stratum size, in place of a tolerance.
        min_count: Fewest PSUs in a stratum. Default: 1.
        max_count: Most PSUs in a stratum.
        together: PSUs that must share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        apart: PSUs that may not share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        pin: PSUs fixed in numbered strata: ids, as 'a=1;b=2', or a column of stratum numbers.
        variable_weights: A weight for each variable's sum of squares, in order or as 'income=2'; 1 by default.
        method: The solver. Choices: search, pseudo-assignment, friedman-rubin. Default: search.
        restarts: Fresh starts of pseudo-assignment or friedman-rubin, up to 10,000. Default: 10.
        stop_rule: The figure whose repetition ends a run of pseudo-assignment. Choices: trace-w, distance-sum. Default: trace-w.
        time_limit: Seconds to spend over all groups, in place of a fixed amount of work.
        search_work: The search's fixed amount of work, as a multiple of the usual. Default: 1.
        prove: Compute a lower bound, and prove optimality where possible.
        search_seed: Seed of the solver. Default: 0.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The selected PSUs and their weights in `sample`, every PSU in `psus`, and the design's `variance`.

    Example:
        >>> stratune.design("demo/design.toml", seed=1).n_strata
        12
    """

def plan(
    config: str | PathLike[str] | None = None, *, targets: Several[Mapping[str, Any]] | Mapping[str, Any] | str = ...,
    psu_cost: float | Mapping[Any, float] | str = ..., interview_cost: float | Mapping[Any, float] | str = ...,
    frame: Several[Source] = ..., id: str = ..., size: str = ..., variables: Several[str] = ...,
    response_rate: float | Mapping[Any, float] | str = 1.0, budget: float | None = None, max_psus: int | None = None,
    within_sd: Mapping[Any, float | str] | str | None = None, within_cv: Mapping[Any, float] | str | None = None,
    proportions: Several[str] = (), percentages: Several[str] = (),
    within_deff: float | Mapping[Any, float] | str = 1.0, frame_correlation: float = 0.9, search_work: float = 0.03,
    other_variables: Several[str] = (), summed: Several[str] = (), averaged: Several[str] = (),
    missing: Literal['error', 'group-mean'] = 'error', psu: str | None = None, no_psu: Several[str] | None = None,
    name: Several[str] = (), by: Several[str] = (), self_representing: float | None = None,
    self_representing_psus: Several[str] = (), total_psus: float | Mapping[Any, float] | str | None = None,
    psus_per_stratum: int = 1, objective: Literal['trace-w', 'between-psu'] = 'between-psu',
    selection: Literal['balanced', 'independent'] = 'balanced', balance: Several[str] = (), domains: Several[str] = (),
    draws: int | None = None, stratum_size: Mapping[Any, float] | str | None = None, adjacency: Source | None = None,
    adjacency_columns: Several[str] | None = None, area: str | None = None, min_psu_size: float = 7500,
    max_psu_area: float = 3000, merge_within: Several[str] = ('state',),
    sampling_rate: float | Mapping[Any, float] | str | None = None, workload: str | None = None,
    previous: Source | None = None, overlap: Literal['ohlsson', 'ernst', 'independent'] | None = None,
    keep_strata: float = 0, previous_columns: Mapping[str, str] | str | None = None, previous_independent: bool = False,
    previous_ids: Mapping[Any, str] | str | None = None, seed: int | None = None, geojson: Source | None = None,
    start: str | None = None, compare: str | None = None, categorical: Several[str] = (), logged: Several[str] = (),
    n_strata: int | None = None, allocation: Literal['proportional', 'even'] = 'proportional',
    strata_per_group: Mapping[Any, int] | str | None = None, tolerance: float | str = 0.1,
    min_size: float | None = None, max_size: float | None = None, min_count: int = 1, max_count: int | None = None,
    together: Several[Several[str | int]] = (), apart: Several[Several[str | int]] = (),
    pin: Mapping[Any, int] | str | None = None,
    variable_weights: Several[float] | Mapping[str, float] | str | None = None,
    method: Literal['search', 'pseudo-assignment', 'friedman-rubin'] = 'search', restarts: int = 10,
    stop_rule: Literal['trace-w', 'distance-sum'] = 'trace-w', time_limit: float | None = None, prove: bool = False,
    search_seed: int = 0, out: str | PathLike[str] | None = None, format: Literal['csv', 'parquet', 'xlsx'] = 'csv',
    report: bool = True, overwrite: bool = False, jobs: int | None = None,
    sheet: Several[str | float] | Mapping[Any, Any] = (), encoding: Several[str | float] | Mapping[Any, Any] = (),
    separator: Several[str | float] | Mapping[Any, Any] = (), header_row: Several[str | float] | Mapping[Any, Any] = (),
    rename: Several[str | float] | Mapping[Any, Any] = (), decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> PlanResult:
    """Find the cheapest numbers of PSUs and interviews that meet CV targets, or the best precision for a budget.

    Args:
        config: TOML file of settings. Those given beside it override it.
        targets: CVs to reach, nationally or by domain, as 'income=1%;income:region=3%'. Required.
        psu_cost: Cost of having a PSU in the sample: one number, or by group as 'East=900;West=1200'. Required.
        interview_cost: Cost of a completed interview, with its share of the failed attempts; one number or by group. Required.
        frame: The table of counties, or a list of tables to join to the first. Required.
        id: Column that identifies a county. Required.
        size: Column of sizes, to which probabilities are proportional. Required.
        variables: Columns in which each stratum should be alike: numbers, or words for categories. Required.
        response_rate: Share of the selected units that give an interview; one number or by group. Default: 1.0.
        budget: Find the best precision for this cost, in place of the least cost for the targets.
        max_psus: Most PSUs in the sample.
        within_sd: Variables' standard deviations among the units of a PSU, as 'income=45000', or their columns.
        within_cv: In place of that, the standard deviation ÷ the PSU's mean, as 'income=0.8'.
        proportions: Variables that are shares, from 0 to 1, of a yes or no. Their variation follows.
        percentages: The same for shares from 0 to 100.
        within_deff: Design effect within a PSU, as from segments: one number, or by variable. Default: 1.0.
        frame_correlation: Correlation between the frame's values and those at the time of the survey. At 1 the plan counts on the whole gain from fitting the strata. Default: 0.9.
        search_work: The search's work for each design, the planned one included, as a multiple of the usual. Default: 0.03.
        other_variables: Further columns whose variance is reported.
        summed: Variables that are counts, to be summed and not averaged.
        averaged: Variables that are means or rates, but look like counts.
        missing: What to do when a PSU has no value of a variable. Choices: error, group-mean. Default: error.
        psu: Column whose shared values form PSUs. A county without a value is its own PSU.
        no_psu: Codes in that column which mean none, such as 99999. Usual ones are found unnamed.
        name: Columns that name a PSU. The first that has a value is used.
        by: Columns whose groups are stratified separately.
        self_representing: PSUs of at least this size are selected with certainty.
        self_representing_psus: Further PSUs to select with certainty: codes, names, or a column of yes and no.
        total_psus: In place of --n-strata, the PSUs in the sample, or each group's as 'West=9;East=12'. The largest become certain.
        psus_per_stratum: PSUs to draw from each stratum. Default: 1.
        objective: What the strata minimise. Choices: trace-w, between-psu. Default: between-psu.
        selection: Draw the strata together, to hold the variables' totals, or each by itself. Choices: balanced, independent. Default: balanced.
        balance: Further columns to balance on: numbers, or categories whose counts are controlled.
        domains: Columns for whose categories the variance is reported too; those of --by by default.
        draws: Trial samples to write, in the table draws; up to a million.
        stratum_size: In place of --n-strata, each class's stratum size, as 'metro=3e6;micro=1e6'.
        adjacency: Table of neighbouring counties. With it, small counties without a PSU are merged.
        adjacency_columns: Its two columns of ids, if it has others too.
        area: Column of land areas, for merging.
        min_psu_size: The size that merged PSUs should reach. Default: 7500.
        max_psu_area: The area that merged PSUs may not exceed. Default: 3000.
        merge_within: Columns in which merged counties must agree. Default: state.
        sampling_rate: Overall sampling rate, or each group's as 'West=0.001;East=0.002'. Workloads follow.
        workload: Column that counts the units to be sampled, such as households; the size by default.
        previous: An earlier design's folder, or a table, whose sample is kept where possible.
        overlap: How to keep it: ernst by default, but ohlsson where all strata are independent. Choices: ohlsson, ernst, independent.
        keep_strata: How firmly to hold the strata near the earlier ones: 0 not at all, 1 firmly. Default: 0.
        previous_columns: That table's names for id, psu, stratum, probability and selected, as 'psu=CODE'.
        previous_independent: State that the strata of that table were drawn independently of each other.
        previous_ids: Counties whose id has changed since the earlier design, as 'old=new;old=new'.
        seed: Seed of the draw. Without it a fresh one is taken and recorded.
        geojson: Outlines of the frame's rows, for the map: a GeoJSON file or a GeoDataFrame.
        start: Column of existing strata to begin from.
        compare: Column of existing strata to score beside the new ones.
        categorical: Columns whose numbers are codes of categories.
        logged: Skewed variables, to be stratified on their logarithm.
        n_strata: The number of strata, over all groups.
        allocation: How groups share the strata: in proportion to size, or so but with an even number each. Choices: proportional, even. Default: proportional.
        strata_per_group: Numbers of strata set by hand, as 'West=10;South=19'. Other groups share the rest.
        tolerance: How far a stratum's size may lie from its group's mean, as a share. Default: 0.1.
        min_size: Least stratum size, in place of a tolerance.
        max_size: Greatest stratum size, in place of a tolerance.
        min_count: Fewest PSUs in a stratum. Default: 1.
        max_count: Most PSUs in a stratum.
        together: PSUs that must share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        apart: PSUs that may not share a stratum: ids, as 'a+b;c+d', or a column with a value per set.
        pin: PSUs fixed in numbered strata: ids, as 'a=1;b=2', or a column of stratum numbers.
        variable_weights: A weight for each variable's sum of squares, in order or as 'income=2'; 1 by default.
        method: The solver. Choices: search, pseudo-assignment, friedman-rubin. Default: search.
        restarts: Fresh starts of pseudo-assignment or friedman-rubin, up to 10,000. Default: 10.
        stop_rule: The figure whose repetition ends a run of pseudo-assignment. Choices: trace-w, distance-sum. Default: trace-w.
        time_limit: Seconds to spend over all groups, in place of a fixed amount of work.
        prove: Compute a lower bound, and prove optimality where possible.
        search_seed: Seed of the solver. Default: 0.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The numbers in `groups`, the promised CVs in `targets`, and the `curve` of cost against precision. Saved, it
        includes a `design.toml` that draws the sample, whose settings are also in `design_settings`.

    Example:
        >>> stratune.plan("demo/plan.toml").targets["met"].all()
        True
    """

def resize(
    design: Source | None = ..., *, psus: int = ..., self_representing: float | None = None, rate_factor: float = 1,
    reserves: int = 5, seed: int | None = None, config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None, format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True,
    overwrite: bool = False, jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> ResizeResult:
    """Cut a sample of PSUs to a subsample, or expand it to one that contains it, and list reserve PSUs.

    Args:
        design: The folder that `design` or an earlier `resize` wrote. Required.
        psus: The new number of PSUs in the sample, self-representing ones included. Required.
        self_representing: For a deep cut, a higher cut-off. Certain PSUs under this size may be dropped too.
        rate_factor: Multiplies the overall sampling rate, as 0.8 for a fifth fewer interviews. Default: 1.
        reserves: How many further PSUs to list in order, up to 1,000. Default: 5.
        seed: Seed of the draw. Without it a fresh one is taken and recorded.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        A design with new probabilities, weights and variance strata. `changes` lists the PSUs that are kept, dropped
        and new, and `reserves` those that would come next.

    Example:
        >>> cut = stratune.resize(stratune.design("demo/design.toml", seed=1), psus=12, seed=1)
        >>> cut.n_selected, cut.n_new
        (12, 0)
    """

def segments(
    design: Source | None = ..., *, frame: Source | None = ..., id: str = ..., size: str = ...,
    county: str | None = None, county_digits: int | None = None, psu: str | None = None, order: Several[str] = (),
    take: int | None = None, segments_per_psu: int | None = None, min_size: int | None = None,
    sampling_rate: float | None = None, previous: Source | None = None, keep_households: bool = False,
    seed: int | None = None, config: str | PathLike[str] | None = None, out: str | PathLike[str] | None = None,
    format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True, overwrite: bool = False,
    jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> SegmentsResult:
    """Select segments within a design's PSUs, and households within those.

    Args:
        design: The folder that `design` or `resize` wrote. Required.
        frame: The table of segments, such as tracts or blocks. It may cover other PSUs too. Required.
        id: Column that identifies a segment, at least within its county or PSU. Required.
        size: Column that counts a segment's households, or other final units. Required.
        county: Column with each segment's county. By default it is named as the design's id.
        county_digits: In place of a column, how many characters at the start of the id are the county.
        psu: In place of the county, a column with the design's PSU codes.
        order: Columns by which a PSU's segments are sorted. The county and the id come after them.
        take: Households to select in each segment.
        segments_per_psu: A fixed number of segments in each PSU. By default the sampling rate sets it.
        min_size: Smaller segments are joined to the next in the order. It is the take by default.
        sampling_rate: Every household's probability, in place of the design's sampling rate.
        previous: An earlier result of `segments`. PSUs that are still in the sample keep theirs.
        keep_households: Those PSUs also keep their households, and only the weights change.
        seed: Seed of the draw. Without it a fresh one is taken and recorded.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The selected segments with their chained probabilities in `sample`, and each selected household's line and
        base weight in `households`.

    Example:
        >>> psus = stratune.design("demo/design.toml", seed=1)
        >>> stratune.segments(psus, frame="demo/blocks.csv", id="block", size="households", take=8).self_weighting
        True
    """

def estimate(
    sample: Source | None = ..., *, value: Several[str] = ..., id: str = ..., cells: Several[str] = ...,
    method: Literal['loess', 'spline', 'bayes', 'composite', 'composite-without-frame', 'loess-published', 'spline-published', 'bayes-published', 'robust', 'conditional-bias', 'design-weights'] = 'loess',
    totals: Several[str] = (), overrides: Source | None = None, births: Source | None = None,
    forecast_births: bool = True, previous: Source | None = None, revise: int = 2, review_threshold: float = 0.01,
    review_length: int | None = None, wide_series: bool = False, replicate_weights: bool = False,
    sums: Mapping[Any, str] | str = {}, ratios: Mapping[Any, str] | str = {}, census: Source | None = None,
    frame: Source | None = None, weight: str = 'weight', stratum: Several[str] = (), cluster: str | None = None,
    min_units: int = 3, p_percent: float = 10, show_units: bool = False, period: str = 'period',
    fit_by: Several[str] = (), benchmark_period: str | int | date | None = None,
    smoother: Literal['loess', 'spline', 'bayes'] = 'loess', reconcile: bool = True, keep_zeros: bool = False,
    replicates: int = 32, span: Several[float] | str = (0.0, 0.8), span_search: Literal['golden', 'global'] = 'golden',
    loess_degree: int = 1, loess_direct: bool = False, penalty: Several[float] | str = (0.0, 1000.0), knots: int = 100,
    spline_degree: int = 3, difference_order: int = 3, prior_weight: Several[float] | str = (1.0, 100.0),
    prior_tau: Several[float] | str = (0.1, 1.0), prior_mu: Several[float] | str = (0.0, 0.001),
    prior_nu: Several[float] | str = (20.0, 100.0), prior_sigma: Several[float] | str = (0.01, 0.01),
    prior_alpha: Several[float] | str = (0.01, 2.5), config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None, format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True,
    overwrite: bool = False, jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> EstimateResult:
    """Estimate each cell's level and change in every period since the benchmark.

    Args:
        sample: The sample, with a row for each unit and period. Required.
        value: Columns of the reported values, such as employment,hours. Required.
        id: Column that names the unit. Required.
        cells: Columns that define a publication cell. Required.
        method: The estimator; with --frame, composite by default. Choices: loess, spline, bayes, composite, composite-without-frame, loess-published, spline-published, bayes-published, robust, conditional-bias, design-weights. Default: loess.
        totals: Further totals, as crossings of cell columns: state*area.
        overrides: An analyst's decisions: id, period, action, link_weight.
        births: Births, with the cell, period and value columns.
        forecast_births: Without --births, forecast them from the frame or from earlier revisions.
        previous: The folder of the previous run, or of its rebenchmark.
        revise: How many of a run's last periods the next may change. Default: 2.
        review_threshold: The share of a level that is worth reviewing. Default: 0.01.
        review_length: The most rows in the review list.
        wide_series: Also write the table `series`, with a column for each.
        replicate_weights: Also write the replicates' design weights.
        sums: Variables that must add up, as in "liquids=oil+water". Default: {}.
        ratios: Ratios of two variables, as in "hourly_pay=pay/hours". Default: {}.
        census: True levels, with the cell, period and value columns; by default the frame's sums.
        frame: Every unit of the population, with the id, cell, period and value columns.
        weight: Column of design weights. Default: weight.
        stratum: Columns of the design strata; turns standard errors on.
        cluster: Column that names the firm, where whole firms were drawn.
        min_units: Disclosure: the fewest firms behind a published figure. Default: 3.
        p_percent: Disclosure: the p of the p% rule. Default: 10.
        show_units: Put units and withheld cells in the report, for internal use.
        period: Column of months, quarters, years or whole numbers. Default: period.
        fit_by: Columns that define the groups in which weights are modelled; smoothers need them.
        benchmark_period: The period whose census level starts the chain.
        smoother: The smoother inside the composite. Choices: loess, spline, bayes. Default: loess.
        reconcile: Remove the bias that shows in sums of guarded estimates.
        keep_zeros: Keep units that fall to zero, or rise from it, in the link.
        replicates: Replicates for standard errors: a power of two. Default: 32.
        span: LOESS: the span, or the range in which AICC chooses it. Default: 0.0,0.8.
        span_search: LOESS: seek a local minimum of AICC as SAS does, or try every span. Choices: golden, global. Default: golden.
        loess_degree: LOESS: degree of the local fits. Default: 1.
        loess_direct: LOESS: fit at every point, rather than interpolate as SAS does.
        penalty: Spline: lambda, or the range in which AICC chooses it. Default: 0.0,1000.0.
        knots: Spline: number of evenly spaced interior knots. Default: 100.
        spline_degree: Spline: degree of the pieces. Default: 3.
        difference_order: Spline: order of the differences that are penalized. Default: 3.
        prior_weight: Bayes: range of the weights; design weights outside it widen it. Default: 1.0,100.0.
        prior_tau: Bayes: range of tau, the precision of a weight about its design weight. Default: 0.1,1.0.
        prior_mu: Bayes: mean and precision of the normal prior on the residuals' centre. Default: 0.0,0.001.
        prior_nu: Bayes: range of nu, the residuals' degrees of freedom. Default: 20.0,100.0.
        prior_sigma: Bayes: shape and scale of the inverse gamma prior on sigma. Default: 0.01,0.01.
        prior_alpha: Bayes: range of alpha, the power of the weight in a residual's precision. Default: 0.01,2.5.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The cells in `estimates` and their sums in `totals`, what a release quotes in `changes`, `averages` and
        `response`, and what an analyst should look at in `review`.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> result.estimates["period"].max()
        '2016-12'
    """

def rebenchmark(
    result: Source | None = ..., *, census: Source | None = ..., method: Literal['wedge', 'replace'] = ...,
    benchmark_period: str | int | date | None = None, show_units: bool = False,
    config: str | PathLike[str] | None = None, out: str | PathLike[str] | None = None,
    format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True, overwrite: bool = False,
    jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> RebenchmarkResult:
    """Move saved estimates onto a later census level, and chain the periods after it from there.

    Args:
        result: The folder of a result of estimate or rebenchmark. Required.
        census: True levels, with the columns that the estimates were made with. Required.
        method: wedge spreads the revision back to the old benchmark; replace takes every period from the census. Choices: wedge, replace. Required.
        benchmark_period: The new benchmark; the latest by default.
        show_units: Put withheld cells in the report, for internal use.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The new `estimates`, `totals`, `changes` and `averages`, and in `revisions` each figure that moved.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> stratune.rebenchmark(result, census="demo/census.csv", method="wedge").benchmark_period
        '2016-12'
    """

def publish(
    result: Source | None = ..., *, previous: Source | None = None,
    decimals: int | Mapping[Any, int] | str | None = None, title: str | None = None,
    config: str | PathLike[str] | None = None, out: str | PathLike[str] | None = None,
    format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True, overwrite: bool = False,
    jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> PublishResult:
    """Make a release that is fit for the public: rounded, marked with its status, and with no firm's figure in it.

    Args:
        result: The folder of a result of estimate or rebenchmark. Required.
        previous: The folder of the last release of this series, made by publish.
        decimals: Decimals of the levels, or of each variable, as in oil=0;gas=-3, which rounds gas to thousands. By default those of the last release, or enough for three digits in a typical figure.
        title: The heading of the workbook and the page.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The levels in `published`, with `changes` and `averages`. Saved, they come with a formatted workbook.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> stratune.publish(result).published.columns
        ['state', 'industry', 'area', 'period', 'level', 'status']
    """

def sample(
    frame: Source | None = ..., *, id: str = ..., value: str = ..., period: str | None = None,
    benchmark_period: str | int | date | None = None, cells: Several[str] = (), prn: str | None = None,
    seed: int | None = None, by: Several[str] = (), cluster: str | None = None,
    classes: Several[float] | str | Literal['auto'] = (10, 20, 50, 100, 250, 500, 1000), certainty: bool = True,
    n: int | None = None, fraction: float | None = None, min_per_group: int = 0, min_per_stratum: int = 2,
    max_per_stratum: int | None = None, max_weight: float | None = None, config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None, format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True,
    overwrite: bool = False, jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> SampleResult:
    """Draw a stratified sample of employers, with optimum allocation over size classes.

    Args:
        frame: The frame, with a row for each unit, or each unit and period. Required.
        id: Column that names the unit. Required.
        value: Column of the unit's size, such as employment. Required.
        period: Column of periods, if the frame is a panel.
        benchmark_period: The period of a panel that serves as the frame.
        cells: Columns of cells, to write the frame's totals as a census.
        prn: Column of permanent random numbers, if the frame has its own.
        seed: Seed of the permanent random numbers; fresh by default.
        by: Columns whose groups are each split into size classes.
        cluster: Column of firms, to draw them whole.
        classes: The sizes at which a new size class begins, or auto to find them from the frame. Choices: auto. Default: 10,20,50,100,250,500,1000.
        certainty: Take the whole top size class, unless --no-certainty.
        n: Sampling units to draw in all, certain ones included.
        fraction: Share of each group to draw.
        min_per_group: Fewest sampling units to draw from a group. Default: 0.
        min_per_stratum: Fewest sampling units to draw from a stratum. Default: 2.
        max_per_stratum: Most sampling units to draw from a stratum, unless certainty or a weight needs more.
        max_weight: Largest weight allowed.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The selected units' rows and weights in `sample`, and the allocation in `strata`.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "benchmark_period": "2015-12"}
        >>> stratune.sample("demo/population.csv", n=500, **columns).sample_count
        500
    """

def evaluate(
    sample: Source | None = ..., *, value: str = ..., id: str = ..., cells: Several[str] = ...,
    methods: Several[Literal['loess', 'spline', 'bayes', 'composite', 'composite-without-frame', 'loess-published', 'spline-published', 'bayes-published', 'robust', 'conditional-bias', 'design-weights']] = ('robust', 'loess', 'spline', 'bayes'),
    restart_every: int | None = None, census: Source | None = None, frame: Source | None = None, weight: str = 'weight',
    stratum: Several[str] = (), cluster: str | None = None, min_units: int = 3, p_percent: float = 10,
    show_units: bool = False, period: str = 'period', fit_by: Several[str] = (),
    benchmark_period: str | int | date | None = None, smoother: Literal['loess', 'spline', 'bayes'] = 'loess',
    reconcile: bool = True, keep_zeros: bool = False, replicates: int = 32, span: Several[float] | str = (0.0, 0.8),
    span_search: Literal['golden', 'global'] = 'golden', loess_degree: int = 1, loess_direct: bool = False,
    penalty: Several[float] | str = (0.0, 1000.0), knots: int = 100, spline_degree: int = 3, difference_order: int = 3,
    prior_weight: Several[float] | str = (1.0, 100.0), prior_tau: Several[float] | str = (0.1, 1.0),
    prior_mu: Several[float] | str = (0.0, 0.001), prior_nu: Several[float] | str = (20.0, 100.0),
    prior_sigma: Several[float] | str = (0.01, 0.01), prior_alpha: Several[float] | str = (0.01, 2.5),
    config: str | PathLike[str] | None = None, out: str | PathLike[str] | None = None,
    format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True, overwrite: bool = False,
    jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> EvaluateResult:
    """Score estimators against the census by the second paper's three criteria, restarting at each benchmark.

    Args:
        sample: The sample, with a row for each unit and period. Required.
        value: Column of the reported value, such as employment. Required.
        id: Column that names the unit. Required.
        cells: Columns that define a publication cell. Required.
        methods: The estimators to compare; with --frame, robust, loess and both composites by default. Choices: loess, spline, bayes, composite, composite-without-frame, loess-published, spline-published, bayes-published, robust, conditional-bias, design-weights. Default: robust,loess,spline,bayes.
        restart_every: Periods between benchmarks: a year by default, or never for numbered periods.
        census: True levels, with the cell, period and value columns; by default the frame's sums.
        frame: Every unit of the population, with the id, cell, period and value columns.
        weight: Column of design weights. Default: weight.
        stratum: Columns of the design strata; turns standard errors on.
        cluster: Column that names the firm, where whole firms were drawn.
        min_units: Disclosure: the fewest firms behind a published figure. Default: 3.
        p_percent: Disclosure: the p of the p% rule. Default: 10.
        show_units: Put units and withheld cells in the report, for internal use.
        period: Column of months, quarters, years or whole numbers. Default: period.
        fit_by: Columns that define the groups in which weights are modelled; smoothers need them.
        benchmark_period: The period whose census level starts the chain.
        smoother: The smoother inside the composite. Choices: loess, spline, bayes. Default: loess.
        reconcile: Remove the bias that shows in sums of guarded estimates.
        keep_zeros: Keep units that fall to zero, or rise from it, in the link.
        replicates: Replicates for standard errors: a power of two. Default: 32.
        span: LOESS: the span, or the range in which AICC chooses it. Default: 0.0,0.8.
        span_search: LOESS: seek a local minimum of AICC as SAS does, or try every span. Choices: golden, global. Default: golden.
        loess_degree: LOESS: degree of the local fits. Default: 1.
        loess_direct: LOESS: fit at every point, rather than interpolate as SAS does.
        penalty: Spline: lambda, or the range in which AICC chooses it. Default: 0.0,1000.0.
        knots: Spline: number of evenly spaced interior knots. Default: 100.
        spline_degree: Spline: degree of the pieces. Default: 3.
        difference_order: Spline: order of the differences that are penalized. Default: 3.
        prior_weight: Bayes: range of the weights; design weights outside it widen it. Default: 1.0,100.0.
        prior_tau: Bayes: range of tau, the precision of a weight about its design weight. Default: 0.1,1.0.
        prior_mu: Bayes: mean and precision of the normal prior on the residuals' centre. Default: 0.0,0.001.
        prior_nu: Bayes: range of nu, the residuals' degrees of freedom. Default: 20.0,100.0.
        prior_sigma: Bayes: shape and scale of the inverse gamma prior on sigma. Default: 0.01,0.01.
        prior_alpha: Bayes: range of alpha, the power of the weight in a residual's precision. Default: 0.01,2.5.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        Each method's scores in `cells` and `totals`, and the paper's three tables in `tables["tables"]`.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> scores = stratune.evaluate("demo/sample.csv", fit_by="industry", methods=["robust", "loess"], **columns)
        >>> list(scores.median_change_error)
        ['robust', 'loess']
    """

def simulate(
    population: Source | None = None, *, id: str = 'unit', value: str = 'employment',
    cells: Several[str] = ('state', 'industry', 'area'), benchmark_period: str | int | date | None = None,
    horizon: int | None = None,
    methods: Several[Literal['loess', 'spline', 'bayes', 'composite', 'composite-without-frame', 'loess-published', 'spline-published', 'bayes-published', 'robust', 'conditional-bias', 'design-weights']] = ('design-weights', 'robust', 'loess'),
    samples: int = 100, coverage_samples: int = 20, stratum: Several[str] = (), weight: Literal['weight'] = 'weight',
    nonresponse: float = 0, truth: Literal['total', 'matched'] = 'total', seed: int = 0,
    scenario: Literal['baseline', 'small-collapse', 'diverging-area', 'outgrowing', 'strike', 'seasonality', 'births-deaths'] = 'baseline',
    units: int = 30000, scheduler: str | None = None, min_units: int = 3, p_percent: float = 10,
    show_units: bool = False, by: Several[str] = (), cluster: str | None = None,
    classes: Several[float] | str | Literal['auto'] = (10, 20, 50, 100, 250, 500, 1000), certainty: bool = True,
    n: int | None = None, fraction: float | None = None, min_per_group: int = 0, min_per_stratum: int = 2,
    max_per_stratum: int | None = None, max_weight: float | None = None, period: str = 'period',
    fit_by: Several[str] = (), smoother: Literal['loess', 'spline', 'bayes'] = 'loess', reconcile: bool = True,
    keep_zeros: bool = False, replicates: int = 32, span: Several[float] | str = (0.0, 0.8),
    span_search: Literal['golden', 'global'] = 'golden', loess_degree: int = 1, loess_direct: bool = False,
    penalty: Several[float] | str = (0.0, 1000.0), knots: int = 100, spline_degree: int = 3, difference_order: int = 3,
    prior_weight: Several[float] | str = (1.0, 100.0), prior_tau: Several[float] | str = (0.1, 1.0),
    prior_mu: Several[float] | str = (0.0, 0.001), prior_nu: Several[float] | str = (20.0, 100.0),
    prior_sigma: Several[float] | str = (0.01, 0.01), prior_alpha: Several[float] | str = (0.01, 2.5),
    config: str | PathLike[str] | None = None, out: str | PathLike[str] | None = None,
    format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True, overwrite: bool = False,
    jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> SimulateResult:
    """Draw many samples from a population, and measure each estimator's bias, error and coverage.

    With `out`, the study saves as it goes, and the same call resumes it.

    Args:
        population: A row for each unit and period; by default a synthetic population.
        id: Column that names the unit. Default: unit.
        value: Column of the value to estimate. Default: employment.
        cells: Columns that define a publication cell. Default: state,industry,area.
        benchmark_period: The period of the frame and the first level; by default a year before the last.
        horizon: Periods to estimate; by default up to a year.
        methods: The estimators to compare. Choices: loess, spline, bayes, composite, composite-without-frame, loess-published, spline-published, bayes-published, robust, conditional-bias, design-weights. Default: design-weights,robust,loess.
        samples: Samples to draw, up to a million. Default: 100.
        coverage_samples: How many of the samples also get standard errors, which cost a refit per replicate. Default: 20.
        stratum: Strata that standard errors assume, among --by and size_class; by default all of them.
        weight: As in evaluate. The design gives every sample its weights, under this name. Choices: weight. Default: weight.
        nonresponse: Chance that a sampling unit misses a period. Default: 0.
        truth: Score against the population's totals, or its own chain of matched links, and then use no frame. Choices: total, matched. Default: total.
        seed: Seed of the samples and the synthetic population. Default: 0.
        scenario: What happens to the synthetic population. Choices: baseline, small-collapse, diverging-area, outgrowing, strike, seasonality, births-deaths. Default: baseline.
        units: Units in the synthetic population. Default: 30000.
        scheduler: Address of a Dask scheduler, to run on its workers.
        min_units: Disclosure: the fewest firms behind a published figure. Default: 3.
        p_percent: Disclosure: the p of the p% rule. Default: 10.
        show_units: Put units and withheld cells in the report, for internal use.
        by: Columns whose groups are each split into size classes.
        cluster: Column of firms, to draw them whole.
        classes: The sizes at which a new size class begins, or auto to find them from the frame. Choices: auto. Default: 10,20,50,100,250,500,1000.
        certainty: Take the whole top size class, unless --no-certainty.
        n: Sampling units to draw in all, certain ones included.
        fraction: Share of each group to draw.
        min_per_group: Fewest sampling units to draw from a group. Default: 0.
        min_per_stratum: Fewest sampling units to draw from a stratum. Default: 2.
        max_per_stratum: Most sampling units to draw from a stratum, unless certainty or a weight needs more.
        max_weight: Largest weight allowed.
        period: Column of months, quarters, years or whole numbers. Default: period.
        fit_by: Columns that define the groups in which weights are modelled; smoothers need them.
        smoother: The smoother inside the composite. Choices: loess, spline, bayes. Default: loess.
        reconcile: Remove the bias that shows in sums of guarded estimates.
        keep_zeros: Keep units that fall to zero, or rise from it, in the link.
        replicates: Replicates for standard errors: a power of two. Default: 32.
        span: LOESS: the span, or the range in which AICC chooses it. Default: 0.0,0.8.
        span_search: LOESS: seek a local minimum of AICC as SAS does, or try every span. Choices: golden, global. Default: golden.
        loess_degree: LOESS: degree of the local fits. Default: 1.
        loess_direct: LOESS: fit at every point, rather than interpolate as SAS does.
        penalty: Spline: lambda, or the range in which AICC chooses it. Default: 0.0,1000.0.
        knots: Spline: number of evenly spaced interior knots. Default: 100.
        spline_degree: Spline: degree of the pieces. Default: 3.
        difference_order: Spline: order of the differences that are penalized. Default: 3.
        prior_weight: Bayes: range of the weights; design weights outside it widen it. Default: 1.0,100.0.
        prior_tau: Bayes: range of tau, the precision of a weight about its design weight. Default: 0.1,1.0.
        prior_mu: Bayes: mean and precision of the normal prior on the residuals' centre. Default: 0.0,0.001.
        prior_nu: Bayes: range of nu, the residuals' degrees of freedom. Default: 20.0,100.0.
        prior_sigma: Bayes: shape and scale of the inverse gamma prior on sigma. Default: 0.01,0.01.
        prior_alpha: Bayes: range of alpha, the power of the weight in a residual's precision. Default: 0.01,2.5.
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        A row for each method in `methods`, and the same statistics `by_size` of sample and `by_total`.

    Example:
        >>> stratune.simulate(units=2000, samples=3, coverage_samples=0, jobs=1).methods.height
        3
    """

def demo(
    *, config: str | PathLike[str] | None = None, out: str | PathLike[str] | None = None,
    format: Literal['csv', 'parquet', 'xlsx'] = 'csv', report: bool = True, overwrite: bool = False,
    jobs: int | None = None, sheet: Several[str | float] | Mapping[Any, Any] = (),
    encoding: Several[str | float] | Mapping[Any, Any] = (), separator: Several[str | float] | Mapping[Any, Any] = (),
    header_row: Several[str | float] | Mapping[Any, Any] = (), rename: Several[str | float] | Mapping[Any, Any] = (),
    decimal: Several[str | float] | Mapping[Any, Any] = (),
    period_format: Several[str | float] | Mapping[Any, Any] = (),
    missing_values: Several[str | float] | Mapping[Any, Any] = (),
    recode: Several[str | float] | Mapping[Any, Any] = (), drop_rows: Several[str | float] | Mapping[Any, Any] = ()
) -> DemoResult:
    """Stratify the first paper's Northeast, and estimate from a synthetic employer survey.

    Saved, the result holds all these data and an example design, on which to try the other commands.

    Args:
        config: TOML file of settings. Those given beside it override it.
        out: Folder for the tables, summary.json and report.html.
        format: Format of the saved tables. Choices: csv, parquet, xlsx. Default: csv.
        report: Write report.html.
        overwrite: Replace the result that the folder holds.
        jobs: Cores to use; by default all that it may.
        sheet: Sheet of a workbook, by name or by number from 1. This and the next options apply to every input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.
        encoding: Encoding of text, if not UTF-8, UTF-16 or Windows-1252.
        separator: Separator of fields: comma, semicolon, tab, pipe, space or a character.
        header_row: Number of the row that holds the column names.
        rename: New names for columns, such as census:OBS_VALUE=turnover.
        decimal: Decimal mark: point or comma.
        period_format: How to read periods: month, quarter, year, dmy, mdy, ymd, yymm, yyyyq, sas-date, excel-date, stata-month, number, financial-year, utc-midnight.
        missing_values: Values that stand for a missing one, such as (D);-999.
        recode: Numbers to put in place of text, such as 250,000+=250000.
        drop_rows: Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*).

    Returns:
        The scores in `solvers` and `estimators`, and the data as further tables.

    Example:
        >>> stratune.demo().northeast.height
        41
    """

def smooth_weights(
    weights: ArrayLike, *, residuals: ArrayLike,
    method: Literal['loess', 'spline', 'bayes', 'loess-published', 'spline-published', 'bayes-published'] = 'loess',
    span: Several[float] | str = (0.0, 0.8), span_search: Literal['golden', 'global'] = 'golden', loess_degree: int = 1,
    loess_direct: bool = False, penalty: Several[float] | str = (0.0, 1000.0), knots: int = 100, spline_degree: int = 3,
    difference_order: int = 3, prior_weight: Several[float] | str = (1.0, 100.0),
    prior_tau: Several[float] | str = (0.1, 1.0), prior_mu: Several[float] | str = (0.0, 0.001),
    prior_nu: Several[float] | str = (20.0, 100.0), prior_sigma: Several[float] | str = (0.01, 0.01),
    prior_alpha: Several[float] | str = (0.01, 2.5)
) -> Floats:
    """Model the design weights of one group on its residuals r = y_t − R y_{t−1}, and return link weights.

    The `-published` methods return the fit as it is. The others keep each weight within [1, 1.5 w], raise none with a
    large residual, keep weight 1 at 1 and trim influential units. The pilot link, atypical units and reconciliation
    need the reports themselves: see `estimate`, whose smoother settings, such as `span` or `knots`, also apply here.

    Returns:
        A link weight for each unit, in the order given.

    Example:
        >>> stratune.smooth_weights([1, 1, 1], residuals=[-2, 0, 50]).tolist()
        [1.0, 1.0, 1.0]
    """
