"""Model configurations with their two presets, and the settings for scoring and training."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from entrain_core.options import Options

Preset = Literal["default", "paper"]


class ModelConfig(BaseModel):
    """Everything that fixes a network and its training. Lengths are in tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    preset: Preset = "default"
    stylebook: bool = True
    partner_only: bool = False
    pretrained: bool = False  # Whether training starts from the bundled weights.
    seed: int = 0

    pieces: int = Field(default=4000, ge=1, le=200_000)
    word_vectors: bool = True
    width: int = Field(default=96, ge=4, le=2048)
    stylebook_size: int = Field(default=64, ge=1, le=10_000)
    # With style words the stylebook reads them in context. With none it is the paper's.
    style_words: int = Field(default=0, ge=0, le=100_000)
    heads: int = Field(default=4, ge=1, le=64)
    encoder_layers: int = Field(default=2, ge=1, le=16)
    encoder_width: int = Field(default=192, ge=4, le=4096)
    matching_projections: bool = False  # Stored in model.json; true for the paper's network.
    aggregation_width: int = Field(default=32, ge=1, le=2048)
    context_tokens: int = Field(default=40, ge=1, le=512)
    response_tokens: int = Field(default=40, ge=1, le=512)

    context_utterances: int = Field(default=5, ge=1, le=100)
    batch_size: int = Field(default=256, ge=1)
    learning_rate: float = Field(default=3e-3, gt=0)
    weight_decay: float = Field(default=0.1, ge=0)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    word_dropout: float = Field(default=0.1, ge=0, lt=1)
    epochs: float = Field(default=6, gt=0)

    @model_validator(mode="after")
    def _fits_its_network(self) -> Self:
        if self.preset == "paper" and not self.matching_projections:
            raise ValueError("the paper's network has matching projections")
        if self.preset == "paper" and self.style_words:
            raise ValueError("the paper's stylebook has no style words")
        if self.width % self.heads or (self.preset == "paper" and self.encoder_width % self.heads):
            raise ValueError(f"the widths must be multiples of the {self.heads} heads")
        return self


PRESETS: dict[str, ModelConfig] = {
    "default": ModelConfig(
        pretrained=True, style_words=400, stylebook_size=256, response_tokens=64
    ),
    # Yu et al., section 6.1.2. The paper gives no vocabulary size; 10,000 is BPEmb's default.
    "paper": ModelConfig(
        preset="paper",
        pieces=10_000,
        word_vectors=False,
        width=300,
        stylebook_size=500,
        heads=4,
        encoder_layers=1,
        encoder_width=1024,
        matching_projections=True,
        aggregation_width=128,
        context_tokens=40,
        response_tokens=20,
        batch_size=128,
        learning_rate=1e-4,
        weight_decay=0,
        dropout=0,
        word_dropout=0,
        epochs=10,
    ),
}


def preset(name: str, **changes: Any) -> ModelConfig:
    """A preset with some of its fields changed."""
    return ModelConfig.model_validate(PRESETS[name].model_dump() | changes)


class StyleOptions(Options):
    model: Path | None = Field(
        default=None,
        title="Model folder",
        description="A folder made by `entrain train`. If empty, the study's own or bundled model.",
    )
    trained: str | None = Field(
        default=None,
        pattern=r"^[\w-]+$",
        title="Model trained in this study",
        description="Its name in the study's models folder.",
    )
    context_utterances: int = Field(
        default=10,
        ge=1,
        le=40,
        title="Utterances of context",
        description="Each utterance is scored against this many before it, cut to 40 tokens.",
    )
    partner_only: bool = Field(
        default=False,
        title="Partner-only context",
        description="Leave the speaker's own words out of the context. With them in it, the score "
        "also rewards people for continuing themselves.",
    )
    adapt: bool = Field(
        default=True,
        title="Use this corpus's word frequencies",
        description="Repeating a word counts for less the commoner it is in this corpus. Without "
        "this, a conversation's scores don't depend on the others, but are less accurate.",
    )
    compared_replies: int = Field(
        default=20_000,
        ge=100,
        title="Replies compared with chance",
        description="Every reply gets a response match. In a corpus with more replies than this, "
        "an even sample of each long conversation's gets the chance levels.",
    )
    twin: bool = Field(
        default=False,
        title="Also score without the stylebook",
        description="For Yu et al.'s Tables 1 and 3: score with the model's twin too, if any.",
    )


class TrainingOptions(Options):
    preset: Preset = Field(
        default="default",
        title="Preset",
        description="The default trains in minutes. The paper's takes hours without a GPU, and is "
        "far less accurate: choose it to replicate.",
    )
    minutes: float = Field(
        default=5,
        ge=0.01,
        le=100_000,
        title="Minutes",
        description="About this long for all the models together. A small corpus is done sooner.",
    )
    folds: int = Field(
        default=3,
        ge=2,
        le=10,
        title="Folds",
        description="The teams are dealt into folds. Each is scored by a model of the others.",
    )
    twin: bool = Field(
        default=False,
        title="Also without the stylebook",
        description="Train each model a second time without the stylebook, to compare the two.",
    )
    from_scratch: bool = Field(
        default=False,
        title="From scratch",
        description="Start from random weights. Otherwise the default preset starts from the "
        "bundled model, if that knows the language and was not trained on this corpus.",
    )
    bpemb: Path | None = Field(
        default=None,
        title="BPEmb folder",
        description="For the paper's preset: a folder with BPEmb's vectors of 300 dimensions.",
    )
