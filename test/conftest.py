"""Shared fixtures. The tests require the server of scripts/with-server; `make test` starts it."""
import collections

import pytest

from support.database import create_database


@pytest.fixture(scope="module")
def db():
    """A new database for each test module, with linreg installed."""
    with create_database() as database:
        yield database


@pytest.fixture(autouse=True)
def reset_session(request):
    yield
    if "db" in request.fixturenames:
        request.getfixturevalue("db").execute("ROLLBACK; RESET ROLE; RESET ALL")


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    counts = collections.Counter({kind: len(tests) for kind, tests in reporter.stats.items()})
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed'] + counts['error']} failed{skipped}")
