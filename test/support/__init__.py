"""Helpers and constants shared by the test modules."""
import os
import pathlib

REPOSITORY_ROOT = pathlib.Path(__file__).resolve().parents[2]
# LINREG_FULL=1 runs the stress tests at full length.
FULL_LENGTH = os.environ.get("LINREG_FULL") == "1"
