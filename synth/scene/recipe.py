"""The former name of `settings`, until its importers have moved."""

from synth.scene.settings import RenderSettings

Recipe = RenderSettings
