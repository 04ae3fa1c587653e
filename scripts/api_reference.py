"""Writes docs/python-api.md from the docstrings of the public functions."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import synth

PAGE = Path(__file__).parent.parent / "docs/python-api.md"
INTRODUCTION = """# The Python API

Every command has a Python twin. This fits a recording, renders a dataset from it, and exports that for Ultralytics:

```python
import synth

print(synth.fit("walk.c3d")["walk"].report["verdict"])  # good
synth.generate("walk.c3d", "ds", count=100)
synth.export("ds", "yolo", format="yolo")
```

Paths may be strings or `Path` objects. A failure that you can put right raises `synth.SynthError`, whose message gives
the cause and the remedy. Warnings go to the `synth` logger. Only the names on this page are public.

`scripts/api_reference.py` writes this page from the docstrings, which `help(synth.fit)` also shows.
"""


def _signature(name: str, function: Callable[..., object]) -> str:
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    call = f"{name}({', '.join(str(each) for each in parameters if each.name != 'self')})"
    return "\n".join(textwrap.wrap(call, 110, subsequent_indent="    "))


def _markdown(docstring: str) -> Iterator[str]:
    """From a docstring in Google's style."""
    prose, *sections = re.split(r"^(\w+):\n", docstring, flags=re.MULTILINE)
    yield prose.strip()
    for title, indented in zip(sections[::2], sections[1::2], strict=True):
        text = textwrap.dedent(indented).strip()
        if title == "Example":
            yield f"```pycon\n{text}\n```"
        elif title in ("Args", "Raises", "Attributes"):
            items = re.sub(r"^(\S[^:\n]*):", r"- `\1`:", text, flags=re.MULTILINE).replace("\n    ", "\n  ")
            yield items if title != "Raises" else f"Raises {items.removeprefix('- ')}"
        else:
            yield f"{title}: {text}"


def _entry(heading: str, name: str, function: Callable[..., object]) -> Iterator[str]:
    yield f"{heading} `{name}`\n\n```\n{_signature(name, function)}\n```"
    yield from _markdown(inspect.getdoc(function) or "")


def reference() -> str:
    parts = [INTRODUCTION.strip()]
    for name in (name for name in synth.__all__ if name != "SynthError"):
        public = getattr(synth, name)
        parts += _entry("##", f"synth.{name}", public)
        for method, function in vars(public).items() if inspect.isclass(public) else ():
            if not method.startswith("_"):
                parts += _entry("###", f"{name}.{method}", function)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference())
