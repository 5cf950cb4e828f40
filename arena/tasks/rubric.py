"""What a model judge is asked, from a rubric.toml or a rubric.json."""

from typing import Annotated, Literal, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

from arena.config.model import AnyCase
from arena.tasks.config import Finite
from arena.tasks.reward_file import Aggregate, Method, Weight


class Criterion(BaseModel):
    description: str = Field(min_length=1, validation_alias=AliasChoices("match_criteria", "description", "title"))
    name: str | None = Field(None, validation_alias=AliasChoices("name", "id", "title"))
    type: Annotated[Literal["binary", "likert", "numeric"], AnyCase] = "binary"
    points: int = Field(5, ge=2)
    min: Finite = 0
    max: Finite = 100
    weight: Weight = 1
    files: list[str] = []

    @model_validator(mode="after")
    def _has_a_scale(self) -> Self:
        if self.max <= self.min:
            raise ValueError("max must be above min")
        return self

    @property
    def scale(self) -> tuple[float, float]:
        return {"binary": (0, 1), "likert": (1, self.points), "numeric": (self.min, self.max)}[self.type]


class _Judge(BaseModel):
    model: str | None = None
    files: list[str] = []


class _Scoring(BaseModel):
    aggregation: Method = Field("weighted_mean", validation_alias=AliasChoices("aggregation", "method"))
    threshold: float = Field(0.7, ge=0, le=1)


class Rubric(BaseModel):
    """Published rubrics carry titles and notes of their own, so other keys are passed over."""

    judge: _Judge = Field(default_factory=_Judge)
    criteria: list[Criterion] = Field(min_length=1, validation_alias=AliasChoices("criterion", "criteria"))
    scoring: _Scoring = Field(default_factory=_Scoring)

    @model_validator(mode="after")
    def _has_weight(self) -> Self:
        if not any(criterion.weight for criterion in self.criteria):
            raise ValueError("the weights of its criteria are all 0")
        return self

    def reward(self, scores: list[float]) -> float:
        """From each criterion's score between 0 and 1. A rubric's `mean` and `weighted_sum` are weighted means."""
        method, weights = self.scoring.aggregation, {str(n): one.weight for n, one in enumerate(self.criteria)}
        method = "weighted_mean" if method in ("mean", "weighted_sum") else method
        rules = Aggregate(method=method, weights=weights, threshold=self.scoring.threshold)
        return rules.of(dict(zip(weights, scores, strict=True)))
