"""Gets the public CC0 packs: MakeHuman's system assets, and a selection from Poly Haven."""

import re
import tempfile
from pathlib import Path
from typing import Any

from synth.packs.downloads import download, get
from synth.packs.importing import add_assets
from synth.reporting.errors import SynthError
from synth.reporting.problems import log

MAKEHUMAN = "https://files.makehumancommunity.org/asset_packs/makehuman_system_assets/makehuman_system_assets_cc0.zip"
POLY_HAVEN = "https://api.polyhaven.com"
CREDIT = "Powered by Poly Haven"


def pull_makehuman(url: str = MAKEHUMAN) -> dict[str, Any]:
    """Installs the pack `makehuman`, of clothes, hair and skins, and returns its index."""
    return add_assets(url, "makehuman", "CC0, by the MakeHuman community")


def pull_poly_haven(api: str = POLY_HAVEN, count: int = 20) -> dict[str, Any]:
    """Installs the pack `polyhaven`, of the `count` most downloaded panoramas and textures, and returns its index."""
    log.info(CREDIT)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "polyhaven")
        folder.mkdir()
        for kind, (variant, size, suffix) in {
            "hdris": ("hdri", "2k", "hdr"),
            "textures": ("Diffuse", "1k", "jpg"),
        }.items():
            with get(f"{api}/assets?t={kind}") as response:
                listed = response.json()
            for name in sorted(listed, key=lambda name: (-listed[name].get("download_count", 0), name))[:count]:
                try:
                    with get(f"{api}/files/{name}") as response:
                        file = response.json()[variant][size][suffix]
                    download(file["url"], Path(folder, kind, re.sub(r"\W", "_", name) + f".{suffix}"), file.get("md5"))
                except (SynthError, KeyError) as error:
                    log.warning("Skipped %s: %s", name, error)
        return add_assets(folder, "polyhaven", f"CC0. {CREDIT}")
