"""Tests scripts/demo on generated data and on CSV files in several dialects."""
import os
import re
import subprocess

import pytest

from support import REPOSITORY_ROOT
from support.database import create_database

# Computed by hand: the fit of sales on tv is -0.2 + 1.2 tv.
PLAIN_CSV = "tv,radio,newspaper,sales\n1,1,3,2\n2,0,1,1\n3,0,4,4\n4,1,1,3\n5,1,5.5,7\n"
LINES = PLAIN_CSV.splitlines()
FILE_NAME = "Ann's \"ads\" (2) $HOME $(x) 100% ü\\n.csv"


def run_demo(*arguments):
    with create_database() as db:
        return subprocess.run([REPOSITORY_ROOT / "scripts/demo", *arguments], text=True,
                              capture_output=True, env=os.environ | {"PGDATABASE": db.name})


def write_csv(content, directory):
    path = directory / FILE_NAME
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_csv(path):
    return subprocess.run([REPOSITORY_ROOT / "scripts/read-ads-csv", path], text=True,
                          capture_output=True)


def test_generated_data():
    result = run_demo()
    assert result.returncode == 0, result.stderr
    assert "Method: ols; HC1 standard errors" in result.stdout
    assert ["east", "north", "west"] in map(str.split, result.stdout.splitlines())


def test_csv_file(tmp_path):
    result = run_demo(write_csv(PLAIN_CSV + "NA,1,1,9\n6,1,1,\n", tmp_path))
    assert result.returncode == 0, result.stderr
    assert "Rows: 5 (2 more skipped" in result.stdout
    assert re.search(r"^\(intercept\) +-0\.2000 .*\n.*\ntv +1\.200 ", result.stdout, re.M)


def test_invalid_file_stops_the_demo(tmp_path):
    path = write_csv("", tmp_path)
    result = run_demo(path)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == f"{path}: the file is empty\n"


@pytest.mark.parametrize("content", [
    "\ufeff" + PLAIN_CSV.replace("\n", "\r\n").upper(),
    PLAIN_CSV.replace("\n", "\r"),
    "sep=;\nSpend by market\n\n" + PLAIN_CSV.replace(",", ";") + ";;;\n",
    PLAIN_CSV.replace(",", "\t").rstrip(),
    "".join(f'"Zürich",{", ".join(line.split(",")[::-1])},\n' for line in LINES).encode("cp1252"),
    "".join(f'"a, b; c",{line}\n' for line in LINES),
], ids=["windows", "mac", "spreadsheet", "tabs", "other columns", "quoted delimiters"])
def test_csv_dialects_give_the_same_rows(content, tmp_path):
    result = read_csv(write_csv(content, tmp_path))
    assert [list(map(float, line.split(","))) for line in result.stdout.splitlines()] == [
        list(map(float, line.split(","))) for line in LINES[1:]], result.stderr


ERROR_CASES = {
    "decimal comma": (PLAIN_CSV.replace(",", ";").replace("5.5", "5,5"),
                      'line 6: column newspaper holds "5,5"'),
    "unquoted decimal comma": (PLAIN_CSV.replace("5.5", "5,5"), "line 6: expected 4 cells"),
    "short row": (PLAIN_CSV + "1,2\n", "line 7: expected 4 cells"),
    "unclosed quote": (PLAIN_CSV.replace("4,1,1,3", '4,1,1,"3'), "line 5: invalid CSV quoting"),
    "overflow": (PLAIN_CSV.replace("5.5", "1e999"), 'line 6: column newspaper holds "1e999"'),
    "special characters": (PLAIN_CSV.replace("5.5", r'''"süd 5 € \n \\ %s 'a' ""b"" $x"'''),
                           r'''line 6: column newspaper holds "süd 5 € \n \\ %s 'a' "b" $x"'''),
    "missing column": (PLAIN_CSV.replace("radio", "Hörfunk"),
                       "line 1: missing column radio in the header: tv,Hörfunk,newspaper,sales"),
    "missing columns": ("Title\ntv;sales\n1;2\n", "line 2: missing columns radio, newspaper in"),
    "duplicate column": ("TV," + PLAIN_CSV, "line 1: the header names column tv twice"),
    "no header": ("\n".join(LINES[1:]), "no line names the columns tv, radio, newspaper, sales"),
    "utf-16": (PLAIN_CSV.encode("utf-16"), "no line names the columns"),
    "header only": (LINES[0], "no rows below the header"),
    "blank lines only": ("\ufeff\r\n \n", "the file is empty"),
}


@pytest.mark.parametrize("name", ERROR_CASES)
def test_error_message_names_the_cause(name, tmp_path):
    content, message = ERROR_CASES[name]
    path = write_csv(content, tmp_path)
    result = read_csv(path)
    assert result.returncode == 1 and result.stderr.startswith(f"{path}: {message}")


def test_missing_file(tmp_path):
    path = tmp_path / FILE_NAME
    assert read_csv(path).stderr == f"{path}: No such file or directory\n"


def test_make_passes_the_file_name_unchanged(tmp_path):
    """Runs the Makefile with mock scripts that print their arguments."""
    for name in "Makefile", "mk", "linreg.control":
        (tmp_path / name).symlink_to(REPOSITORY_ROOT / name)
    (tmp_path / "scripts").mkdir()
    for name in "install-packages", "with-server":
        (tmp_path / "scripts" / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
        (tmp_path / "scripts" / name).chmod(0o755)
    output = subprocess.check_output(["make", "--no-print-directory", "demo", f"DATA={FILE_NAME}"],
                                     cwd=tmp_path, text=True)
    assert output.splitlines() == ["build", "csv", "scripts/demo", FILE_NAME]


def test_data_file_is_not_installed():
    """PGXS has a DATA variable too."""
    commands = subprocess.check_output(["make", "--dry-run", "install", "DATA=docs/ads.csv"],
                                       cwd=REPOSITORY_ROOT, text=True)
    assert "linreg.control" in commands and "ads.csv" not in commands
