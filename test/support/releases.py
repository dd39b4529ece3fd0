"""Installs the SQL of earlier releases on the test server, which has the current library."""
import contextlib
import functools
import os
import pathlib

import pytest

from support import REPOSITORY_ROOT
from support.database import create_database, run_pg_config

UPDATE_STATEMENT = "ALTER EXTENSION linreg UPDATE"


def get_server_directory(pg_config_option):
    return pathlib.Path(f"{os.environ['LINREG_SERVER']}/root{run_pg_config(pg_config_option)}")


def get_script_path(versions):
    return get_server_directory("--sharedir") / f"extension/linreg--{versions}.sql"


@functools.cache
def uses_relocated_extension_directory():
    with create_database(install=False) as db:
        return db.fetch_value("""SELECT starts_with(
            coalesce(current_setting('extension_control_path', true), setting), %s)
            FROM pg_config WHERE name = 'SHAREDIR'""", [os.environ["LINREG_SERVER"]])


@contextlib.contextmanager
def install_script(versions, text):
    if not uses_relocated_extension_directory():
        pytest.skip("this server reads scripts from where it was installed")
    path = get_script_path(versions)
    path.write_text(text)
    path.chmod(0o644)
    try:
        yield
    finally:
        path.unlink()


def read_release_script(version):
    return (REPOSITORY_ROOT / f"upgrades/linreg--{version}.sql").read_text()


@contextlib.contextmanager
def create_release_database(version):
    """Yields a new database with that version of the extension."""
    with create_database(install=False) as db:
        with install_script(version, read_release_script(version)):
            db.execute(f"CREATE EXTENSION linreg VERSION '{version}'")
        yield db
