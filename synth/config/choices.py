"""What options can be. The commands read these too, so nothing heavy is imported here."""

from typing import Literal

BodyName = Literal["anny", "smplx"]
HipMethod = Literal["harrington", "bell", "hara", "davis"]
QualityName = Literal["draft", "standard", "high"]
Device = Literal["auto", "cpu", "optix", "cuda", "hip", "metal", "oneapi"]
