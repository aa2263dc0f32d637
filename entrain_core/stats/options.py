"""A study's design, and the settings of tests and regression."""

from typing import Any, Literal

from pydantic import Field, field_validator

from entrain_core.options import Options

# Tests are two-sided at this level, and intervals cover the rest.
ALPHA = 0.05

# A null finding names the effect that it would have found this often.
POWER = 0.8

# Below this many degrees of freedom, a regression's error is at least half the classical one.
SMALL_DF = 10


class Design(Options):
    """What is compared, explained and held constant. One name may stand for a list of one."""

    conditions: tuple[str, ...] = Field(
        default=(),
        title="Conditions",
        description="Columns of the conversations or speakers whose levels are compared. A "
        "speakers' column X also gives partner_X, same_X and X_mix.",
    )
    outcomes: tuple[str, ...] = Field(
        default=(), title="Outcomes", description="The metadata columns to regress on the measures."
    )
    covariates: tuple[str, ...] = Field(
        default=(),
        title="Covariates",
        description="Metadata columns that comparisons and regressions hold constant.",
    )
    primary: tuple[str, ...] = Field(
        default=(),
        title="Primary measures",
        description="The measures that findings rest on, as MEASURE:FEATURE. Name them before you "
        "look at the results. By default there is one for each question.",
    )
    where: dict[str, tuple[str, ...]] = Field(
        default={},
        title="Subset",
        description="Test only the conversations or speakers with one of these values in each "
        "of these columns.",
    )
    order: dict[str, tuple[str, ...]] = Field(
        default={},
        title="Order of levels",
        description="A condition's levels from first to last, which are then tested as a trend.",
    )

    @field_validator("conditions", "outcomes", "covariates", "primary", mode="before")
    @classmethod
    def _names(cls, value: Any) -> Any:
        if value is None or isinstance(value, str):
            value = [value]
        if not isinstance(value, list | tuple):
            return value
        return [name for at, name in enumerate(value) if name and name not in value[:at]]

    @field_validator("where", "order", mode="before")
    @classmethod
    def _levels(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {} if value is None else value
        return {
            name: list(map(str, levels if isinstance(levels, list | tuple) else [levels]))
            for name, levels in value.items()
        }


class StatisticsOptions(Options):
    adjustment: Literal["false_discovery_rate", "holm"] = Field(
        default="false_discovery_rate",
        title="Adjustment of p-values",
        description="Benjamini-Hochberg limits the share of false findings among the measures "
        "tested together. Holm limits the chance of any, and needs more teams.",
    )
    permutations: int = Field(
        default=9_999,
        ge=199,
        le=99_999,
        title="Permutations",
        description="How many are drawn at random where there are too many to list them all.",
    )
    beyond_chance: bool = Field(
        default=False,
        title="Regress on value minus chance",
        description="With the chance level held constant, this changes only the scale of β. It "
        "also takes chance out of the raw association.",
    )
