"""The manual's links lead somewhere, its pages can be found, and the options that it names exist."""

import re
from functools import cache

import pytest

from support import ROOT, weft

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
FENCED = re.compile(r"^ *```.*?^ *```$", re.M | re.S)
OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*(?![\w*-])")
OF_OTHER_PROGRAMS = {"--prefix", "--user", "--token"}


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """(file, anchor) of each relative link."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose(page), re.M)
    }


def code(page):
    """Each code span, and each line of a code block."""
    blocks = "\n".join(FENCED.findall(page.read_text()))
    return [*re.findall(r"`([^`]+)`", prose(page)), *re.findall(r"^    .*", prose(page), re.M), *blocks.splitlines()]


@cache
def subcommands():
    return re.findall(r"^  ([a-z]+)  ", weft("--help").stdout.partition("\nCommands")[2], re.M)


@cache
def options_in_help(command):
    rows = re.findall(r"^  (?:-\w, |    )(--\S+(?:, --\S+)*)", weft(*command, "--help").stdout, re.M)
    return {"--help", *OPTION.findall(" ".join(rows))}


def is_taken(option, *commands):
    """By any of the commands, each a tuple of words. Help leaves out the options that have no effect."""
    return any(option in options_in_help(command) for command in commands) or any(
        "unknown option" not in weft(*command, option, status=None).stderr for command in commands
    )


@each_page
def test_links_lead_somewhere(page):
    broken = [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


def test_pages_that_the_code_names_exist():
    sources = [
        ROOT / "Makefile",
        *(path for top in ("src", "scripts") for path in (ROOT / top).rglob("*") if path.is_file()),
    ]
    named = {name.decode() for path in sources for name in re.findall(rb"\bdocs/[\w/-]+\.md", path.read_bytes())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@each_page
def test_options_exist(page):
    """One in a weft command must be that command's. One that stands alone must be some command's."""
    unknown = []
    for text in code(page):
        if call := re.search(r"(?:^|\s)weft (\S+.*?)(?: -- | \| | #|$)", text):
            word = call[1].split()[0]
            commands, options = [(word,) if word in subcommands() else ()], OPTION.findall(call[1])
        elif text.startswith("-"):
            commands, options = [(), *zip(subcommands())], set(OPTION.findall(text)) - OF_OTHER_PROGRAMS
        else:
            continue
        unknown += [(option, text) for option in options if not is_taken(option, *commands)]
    assert unknown == []


def test_a_wrong_option_would_be_noticed():
    assert is_taken("--automerge-limit", ("convert",))
    assert not is_taken("--kernel-trace", ("convert",))
    assert not is_taken("--no-such-option", (), *zip(subcommands()))
