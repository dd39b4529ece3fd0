"""The SQL examples in the manual of 1.0.0 print the output that it shows, except those for Citus.

The pages come from the git history.
"""
import re
import shutil
import subprocess

import pytest

from support import REPOSITORY_ROOT
from support.manual import run_examples
from support.releases import UPDATE_STATEMENT, create_release_database

RELEASE_COMMIT = "bcd7fcc"
PAGES = ["README.md", *(f"docs/{name}.md" for name in """accuracy diagnostics format formulas
    inference installing limits losses penalties performance recipes reference rolling selection
    sharding statistics tutorial validation""".split())]

# The replacements in a page for the changes that CHANGELOG.md lists.
DOCUMENTED_CHANGES = {
    # Version 2 of the stored format has another layout.
    "docs/format.md": ("FROM 103 + 1 FOR 8", "FROM 104 + 1 FOR 8"),
    # The fused scan sorts its own groups.
    "docs/performance.md": ("""\
               QUERY PLAN
-----------------------------------------
 Finalize GroupAggregate
   Group Key: region
   ->  Sort
         Sort Key: region
         ->  Custom Scan (linreg) on ads
               Filter: (tv > 10)
               Group Key: region
""", """\
            QUERY PLAN
-----------------------------------
 Finalize GroupAggregate
   Group Key: region
   ->  Custom Scan (linreg) on ads
         Filter: (tv > 10)
         Group Key: region
"""),
}


@pytest.fixture(scope="module")
def manual_directory(tmp_path_factory):
    if not shutil.which("git") or subprocess.run(["git", "cat-file", "-e", RELEASE_COMMIT],
                                                 cwd=REPOSITORY_ROOT).returncode != 0:
        pytest.skip(f"the git history lacks {RELEASE_COMMIT}, the commit of 1.0.0")
    directory = tmp_path_factory.mktemp("manual")
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT, "README.md", "docs"],
                                      cwd=REPOSITORY_ROOT)
    subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    return directory


def test_every_page_with_examples_is_listed(manual_directory):
    assert {str(page.relative_to(manual_directory)) for page in manual_directory.rglob("*.md")
            if "```sql" in page.read_text()} == set(PAGES)


@pytest.fixture(scope="module", params=[False, True], ids=["before update", "after update"])
def release_db(request):
    with create_release_database("1.0.0") as db:
        if request.param:
            db.execute(UPDATE_STATEMENT)
        yield db


@pytest.mark.parametrize("page", PAGES)
def test_examples(manual_directory, release_db, page):
    # The pages share a database, so each has its own schema, and only release_db sets the version.
    text = re.sub(r"^(CREATE|ALTER) EXTENSION linreg.*", "", (manual_directory / page).read_text(),
                  flags=re.M)
    if page in DOCUMENTED_CHANGES:
        text = text.replace(*DOCUMENTED_CHANGES[page])
    setup = f"""CREATE SCHEMA "{page}"; SET search_path = "{page}", public;
        \\cd '{manual_directory}'\n"""
    assert run_examples(release_db, text, setup) == text
