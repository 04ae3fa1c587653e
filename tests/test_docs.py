import re
import runpy

import pytest


def test_the_api_reference_says_what_the_docstrings_say(pytestconfig):
    script = runpy.run_path(str(pytestconfig.rootpath / "scripts/api_reference.py"))
    assert script["PAGE"].read_text() == script["reference"](), "run scripts/api_reference.py"


def _anchors(page):
    return {
        re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)
    }


@pytest.mark.parametrize("pattern", ["*.md", "docs/*.md"])
def test_links_between_pages_lead_somewhere(pytestconfig, pattern):
    broken = []
    for page in pytestconfig.rootpath.glob(pattern):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in _anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
