import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_leads_to_every_page():
    readme = prose_of(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_list_of_commands_is_whole(cli):
    def commands_of(*group):
        listed = cli(*group, "--help").out.partition("Commands")[2]
        return re.findall(r"(?m)^│ (\w+) ", listed)

    groups = ("policies", "robots", "suites", "demos", "logs")
    commands = [name for name in commands_of() if name not in groups]
    commands += [f"{group} {name}" for group in groups for name in commands_of(group)]
    page = prose_of(ROOT / "docs/commands.md")
    assert len(commands) > 30
    assert [command for command in commands if f"`{command}`" not in page] == []
