"""`synth assets`."""

from collections import Counter
from typing import Annotated, Any, Literal

import typer

import synth
from synth.reporting import progress

app = typer.Typer(
    no_args_is_help=True,
    help="Manage asset packs. They hold clothes, hair, skins, panoramas, textures, photos and props.",
)


def _show(index: dict[str, Any], name: str | None = None) -> None:
    """`name` is the pack's local one, which is looked up if it is not given."""
    from synth.packs.library import pack_folder

    name = name or pack_folder(index["name"]).name
    counts = ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(index["assets"].values()).items()))
    print(f"{name}: {counts}. Licence: {index['licence']}. Use it with --assets {name}")
    if name != index["name"]:
        print(f"  Datasets credit it as {index['name']}. To choose that name, add it again with --name.")


@app.command()
def add(
    source: Annotated[str, typer.Argument(help="A folder, zip file or URL.")],
    name: Annotated[str | None, typer.Option(help="What jobs call it. Datasets publish this name.")] = None,
    licence: Annotated[str | None, typer.Option(help="The credit that datasets print.")] = None,
) -> None:
    """Add a pack."""
    with progress.shown():
        index = synth.add_assets(source, name, licence)
    _show(index)


@app.command()
def pull(
    which: Annotated[Literal["all", "makehuman", "polyhaven"], typer.Argument()] = "all",
    count: Annotated[int, typer.Option(min=1, max=500, help="Panoramas and textures from Poly Haven, each.")] = 20,
    makehuman_url: Annotated[str | None, typer.Option(help="A mirror of the zip file.")] = None,
    polyhaven_url: Annotated[str | None, typer.Option(help="A mirror of the API.")] = None,
) -> None:
    """Download MakeHuman's system pack and a Poly Haven selection."""
    from synth.packs import public

    with progress.shown():
        if which != "polyhaven":
            _show(public.pull_makehuman(makehuman_url or public.MAKEHUMAN))
        if which != "makehuman":
            _show(public.pull_poly_haven(polyhaven_url or public.POLY_HAVEN, count))


@app.command("list")
def list_packs() -> None:
    """List the packs."""
    from synth.packs.library import installed_packs

    packs = installed_packs()
    for name, index in packs.items():
        _show(index, name)
    if not packs:
        print("No packs yet. Jobs need none; `synth assets pull` or `synth assets add` gets some.")
