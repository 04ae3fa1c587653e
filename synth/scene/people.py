"""The job key `people`: who is drawn, and what they wear and carry."""

import math
from collections.abc import Collection
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from synth.appearance.outfits import FOOTWEAR, OUTFITS
from synth.body.growth import plausible_statures
from synth.config.userfiles import Strict
from synth.scene.presets import Rate, Span, one_of, within

SEXES = ("female", "male")
AIDS = ("cane", "crutches", "walker", "orthosis")


def _as_shares(value: Any) -> Any:
    """One name, or a list of names, stands for equal shares."""
    names = [value] if isinstance(value, str) else value
    is_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    return {name: names.count(name) / len(names) for name in names} if is_list else value


def _at_most_all(shares: dict[str, float]) -> dict[str, float]:
    if sum(shares.values()) > 1.011:
        raise ValueError("the shares must add up to 1 or less")
    return {name: share for name, share in sorted(shares.items()) if share}


def _whole(shares: dict[str, float]) -> dict[str, float]:
    if abs(sum(shares.values()) - 1) > 0.011:
        raise ValueError("the shares must add up to 1")
    return _at_most_all(shares)


def _listed(names: Collection[str]) -> Any:
    return Field(json_schema_extra={"enum": [*names]})


Sex = Annotated[str, one_of("sex", SEXES), _listed(SEXES)]
OutfitName = Annotated[str, one_of("outfit", OUTFITS), _listed(OUTFITS)]
FootwearName = Annotated[str, one_of("footwear", FOOTWEAR), _listed(FOOTWEAR)]
AidName = Annotated[str, one_of("aid", AIDS), _listed(AIDS)]
Choice = TypeVar("Choice")
Shares = Annotated[dict[Choice, Rate], BeforeValidator(_as_shares), AfterValidator(_whole)]
PartialShares = Annotated[dict[Choice, Rate], BeforeValidator(_as_shares), AfterValidator(_at_most_all)]


class People(Strict):
    """Who the images show. Each person is drawn within these ranges and by these shares."""

    age: Annotated[Span, within(3, 95)] | None = Field(
        default=None,
        description="Youngest and oldest, in years. A recording of someone too tall or short for the age is "
        "retargeted. By default the age suits the recorded height.",
    )
    sex: Shares[Sex] = Field(default={"female": 0.5, "male": 0.5}, description="The shares of female and male.")
    bmi: Annotated[Span, within(13, 45)] | None = Field(
        default=None, description="Lowest and highest body mass index, in kg/m². By default it is usual for the age."
    )
    outfits: Shares[OutfitName] | None = Field(
        default=None, description="The share of each style. By default, a mix of all."
    )
    footwear: Shares[FootwearName] | None = Field(
        default=None, description="The share of each kind. By default it suits the outfit."
    )
    markers: Rate | None = Field(
        default=None,
        description="The share who wear reflective markers. By default, about half of those in a lab outfit.",
    )
    displaced_markers: Rate = Field(
        default=0.35,
        description="The share of those with markers who wear them away from where the recording had them.",
    )
    aids: PartialShares[AidName] = Field(
        default={"cane": 0.015, "crutches": 0.01, "orthosis": 0.015},
        description="The share who use each aid; the rest use none. "
        "Only someone who stands or walks on a level floor gets a cane, crutches or a walker.",
    )
    props: Rate = Field(default=0.12, description="The share who hold a phone, bag, bottle, ball or racket.")
    glasses: Rate = Field(default=0.17, description="The share who wear glasses or sunglasses.")
    face_masks: Rate = Field(default=0.04, description="The share who wear a face mask.")

    def could_be(self, stature: float) -> bool:
        """Whether anyone of these ages is so tall, in metres."""
        low, high = plausible_statures(self.age) if self.age else (0, math.inf)
        return low <= stature <= high

    def statures(self, asked: Span) -> Span:
        """The part of a range of statures, in metres, that people of these ages have. A ValueError if there is none."""
        low, high = plausible_statures(self.age) if self.age else asked
        if asked[0] > high or asked[1] < low:
            raise ValueError(f"people of that age are {low:.2f} to {high:.2f} m tall; change stature, or leave it out")
        return max(low, asked[0]), min(high, asked[1])


ANYONE = People()
