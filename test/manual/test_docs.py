"""Every SQL example of the manual runs, in order, in a new database per page.

A `text` block directly after an `sql` block is what psql must print for it. A block after the
comment `<!-- needs Citus -->` or `<!-- needs TimescaleDB -->` is skipped. A page that links to
the tutorial's data starts with it loaded. UPDATE_DOCS=1 rewrites the output blocks.
"""
import os

import pytest

from support import REPOSITORY_ROOT
from support.database import create_database
from support.manual import EXAMPLE, find_examples, run_examples

PAGES = [
    page for page in
    [*REPOSITORY_ROOT.glob("README.md"), *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]
    if "```sql" in page.read_text()
]
LOAD_TUTORIAL_DATA = EXAMPLE.search((REPOSITORY_ROOT / "docs/tutorial.md").read_text())["sql"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page):
    text = page.read_text()
    installs = any("CREATE EXTENSION linreg" in example["sql"] for example in find_examples(text))
    setup = LOAD_TUTORIAL_DATA if "(tutorial.md#load-the-data)" in text else ""
    with create_database(install=not installs) as db:
        text = run_examples(db, text, setup)
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(text)
    assert text == page.read_text()
