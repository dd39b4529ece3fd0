"""The reference is complete, the manual's links resolve, and its client examples run."""
import os
import re
import subprocess
import sys

import pytest

from support import REPOSITORY_ROOT
from support.decoder import STATUSES

README = REPOSITORY_ROOT / "README.md"
PAGES = [README, REPOSITORY_ROOT / "CHANGELOG.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]
NODE_DIRECTORY = REPOSITORY_ROOT / "build/node"
MEMBERS = """(SELECT objid FROM pg_depend WHERE deptype = 'e'
    AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'linreg'))"""

# Each query returns names as the reference must format them. A function is public if no other
# object depends on it.
NAME_QUERIES = {
    "functions": f"""SELECT '`' || proname || '(' FROM pg_proc p WHERE oid IN {MEMBERS}
        AND NOT EXISTS (SELECT FROM pg_depend WHERE refobjid = p.oid)""",
    "types": f"SELECT '`' || typname || '`' FROM pg_type WHERE oid IN {MEMBERS} AND typelem = 0",
    "fields": """SELECT '`' || attname || '`' FROM pg_attribute
        WHERE attrelid = 'linreg_model'::regclass""",
    "settings": "SELECT '`' || name || '`' FROM pg_settings WHERE name LIKE 'linreg.%'",
}


def find_undocumented_names(names):
    assert names
    reference = (REPOSITORY_ROOT / "docs/reference.md").read_text()
    return {name for name in names if name not in reference}


@pytest.mark.parametrize("kind", NAME_QUERIES)
def test_the_reference_is_complete(db, kind):
    db.execute("LOAD 'linreg'")
    assert not find_undocumented_names(db.fetch_column(NAME_QUERIES[kind]))


def test_the_reference_has_every_status():
    source = (REPOSITORY_ROOT / "src/core/model/status.c").read_text()
    statuses = re.findall(r'\.name = "(.*?)"', source)
    assert set(statuses) >= set(STATUSES)
    assert not find_undocumented_names([f"| `{status}` |" for status in statuses])


def read_prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def list_anchors(page):
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", read_prose(page), re.M)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    assert page == README or f"({page.relative_to(REPOSITORY_ROOT)})" in README.read_text()
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", read_prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("language, command", [
    ("python", [sys.executable, "-c"]), ("js", ["node", "--input-type=module", "--eval"])])
def test_the_client_example(db, language, command):
    if language == "js" and not (NODE_DIRECTORY / "node_modules/pg").exists():
        pytest.skip("node-postgres is not in build/node; `make test` installs it if npm exists")
    page = (REPOSITORY_ROOT / "docs/applications.md").read_text()
    code, output = re.search(rf"```{language}\n(.*?)```\n\n```text\n(.*?)```",
                             page, re.DOTALL).groups()
    result = subprocess.run([*command, code], text=True, capture_output=True,
                            cwd=NODE_DIRECTORY if language == "js" else None,
                            env={**os.environ, "PGDATABASE": db.name})
    assert result.stdout == output, result.stderr
