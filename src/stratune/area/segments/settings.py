"""The settings of `segments`."""

from typing import ClassVar, Self

from pydantic import Field, PositiveInt, model_validator

from stratune.commands.settings import Input, Settings, Several
from stratune.core.errors import InputError
from stratune.core.seeds import SEED_LIMIT


class SegmentsSettings(Settings):
    """The settings of `segments`."""

    draws_sample: ClassVar[bool] = True

    design: Input = Field(kw_only=False, description="The folder that `design` or `resize` wrote.")
    frame: Input = Field(description="The table of segments, such as tracts or blocks. It may cover other PSUs too.")
    id: str = Field(description="Column that identifies a segment, at least within its county or PSU.")
    size: str = Field(description="Column that counts a segment's households, or other final units.")
    county: str | None = Field(
        default=None, description="Column with each segment's county. By default it is named as the design's id."
    )
    county_digits: PositiveInt | None = Field(
        default=None, description="In place of a column, how many characters at the start of the id are the county."
    )
    psu: str | None = Field(default=None, description="In place of the county, a column with the design's PSU codes.")
    order: Several[str] = Field(
        default=(), description="Columns by which a PSU's segments are sorted. The county and the id come after them."
    )
    take: PositiveInt | None = Field(default=None, description="Households to select in each segment.")
    segments_per_psu: PositiveInt | None = Field(
        default=None, description="A fixed number of segments in each PSU. By default the sampling rate sets it."
    )
    min_size: PositiveInt | None = Field(
        default=None, description="Smaller segments are joined to the next in the order. It is the take by default."
    )
    sampling_rate: float | None = Field(
        default=None, gt=0, le=1, description="Every household's probability, in place of the design's sampling rate."
    )
    previous: Input = Field(
        default=None, description="An earlier result of `segments`. PSUs that are still in the sample keep theirs."
    )
    keep_households: bool = Field(
        default=False, description="Those PSUs also keep their households, and only the weights change."
    )
    seed: int | None = Field(
        default=None, ge=0, lt=SEED_LIMIT, description="Seed of the draw. Without it a fresh one is taken and recorded."
    )

    @model_validator(mode="after")
    def _check_segments(self) -> Self:
        if self.take is None and self.segments_per_psu is None:
            raise InputError("Give --take, the number of households in each segment, or --segments-per-psu, or both.")
        if self.psu is not None:
            self.refuse_given(["county", "county_digits"], "cannot be combined with --psu. Choose one way.")
        if self.county is not None:
            self.refuse_given(["county_digits"], "cannot be combined with --county. Choose one way.")
        if self.is_fixed:
            self.refuse_given(["sampling_rate"], "follows from --take and --segments-per-psu. Leave one of them out.")
        if self.min_size is not None and self.min_size < (self.take or 0):
            raise InputError(f"--min-size ({self.min_size:,}) must be at least --take ({self.take:,}).")
        if self.previous is None:
            self.refuse_given(["keep_households"], "applies only with --previous.")
        return self

    @property
    def is_fixed(self) -> bool:
        """Whether the number of households in each PSU is given, so that no sampling rate can set it."""
        return self.take is not None and self.segments_per_psu is not None

    def input_names(self) -> list[str]:
        """The one input that reading options apply to."""
        return ["frame"]
