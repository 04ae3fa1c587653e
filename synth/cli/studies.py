"""Commands that score and train pose estimators."""

import typer

app = typer.Typer()
