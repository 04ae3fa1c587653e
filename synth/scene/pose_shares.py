"""The job key `poses`."""

from pydantic import model_validator

from synth.config.userfiles import Strict
from synth.scene.presets import Rate


class Poses(Strict):
    """The share of stills that are mirrored, and that get each kind of pose in place of the recorded one."""

    mirror: Rate = 0.0
    """The share with left and right exchanged."""
    upper_body: Rate = 0.0
    """The share whose arms, trunk and head are posed anew."""
    sitting: Rate = 0.0
    """The share who sit."""
    lying: Rate = 0.0
    """The share who lie down."""
    crouching: Rate = 0.0
    """The share who crouch or kneel."""
    upside_down: Rate = 0.0
    """The share who are upside down."""
    sport: Rate = 0.0
    """The share who lunge, kick, bend over or stand in other ways."""
    airborne: Rate = 0.0
    """The share who jump or somersault."""
    even: bool = False
    """Draw recorded frames by the rarity of their pose alone, however few recordings then get most of the images."""

    @model_validator(mode="after")
    def _at_most_all(self) -> "Poses":
        if sum(self.kinds.values()) > 1.011:
            raise ValueError(f"the shares of {', '.join(self.kinds)} must add up to 1 or less")
        return self

    @property
    def kinds(self) -> dict[str, float]:
        """The share of each kind of varied pose."""
        return self.model_dump(exclude={"mirror", "even"})

    @property
    def beyond_recordings(self) -> bool:
        """Whether any still is mirrored or varied."""
        return bool(self.mirror or any(self.kinds.values()))


USUAL_POSES = Poses(
    mirror=0.5, upper_body=0.15, sitting=0.08, lying=0.01, crouching=0.03, upside_down=0.02, sport=0.15, airborne=0.16
)
"""What stills from roaming cameras get when the job does not say."""
