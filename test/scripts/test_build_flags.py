"""The compiler version check, and the flags that depend on the compiler or on assertions."""
import os
import pathlib
import re
import subprocess

import pytest

from support import REPOSITORY_ROOT
from support.database import run_pg_config


def is_ndebug_defined(build_directory, *make_arguments):
    """Returns whether make would pass -DNDEBUG, which must be the same for C and kernel objects."""
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("SANITIZE", "ASSERTIONS", "MAKEFLAGS")}
    output = subprocess.check_output(
        ["make", "--dry-run", f"BUILD={build_directory}", *make_arguments,
         f"{build_directory}/src/module.o", f"{build_directory}/kernels-portable.o"],
        cwd=REPOSITORY_ROOT, env=environment, text=True)
    first, second = ("-DNDEBUG" in line for line in output.splitlines() if " -c " in line)
    assert first == second
    return first


@pytest.mark.parametrize("pg_config_header, make_arguments, expected", [
    ("/* #undef USE_ASSERT_CHECKING */", [], True),
    ("#define USE_ASSERT_CHECKING 1", [], False),
    ("", ["ASSERTIONS=1"], False),
    ("", ["SANITIZE=-fsanitize=address"], False),
    ("", ["-f", "mk/native.mk"], False),
])
def test_ndebug_is_defined_only_in_release_builds(tmp_path, pg_config_header, make_arguments,
                                                  expected):
    (tmp_path / "pg_config.h").write_text(pg_config_header + "\n")
    real_pg_config = pathlib.Path(run_pg_config("--bindir"), "pg_config")
    mock_pg_config = tmp_path / "pg_config"
    mock_pg_config.write_text(f"""#!/bin/sh
        [ "$1" != --includedir-server ] || exec echo '{tmp_path}'
        exec '{real_pg_config}' "$@"\n""")
    mock_pg_config.chmod(0o755)
    assert is_ndebug_defined(tmp_path, f"PG_CONFIG={mock_pg_config}", *make_arguments) == expected


def run_make_with_mock_compiler(directory, version, sysroot):
    """Dry-runs make for the library, with a gcc that reports version and sysroot."""
    compiler = directory / "gcc"
    compiler.write_text(f"""#!/bin/sh
        case $1 in -dumpversion) echo {version} ;; -print-sysroot) echo {sysroot} ;; esac\n""")
    compiler.chmod(0o755)
    return subprocess.run(
        ["make", "--dry-run", f"CC={compiler}", f"BUILD={directory}", "linreg.so"],
        cwd=REPOSITORY_ROOT, text=True, capture_output=True)


def test_old_compiler_error_shows_how_to_install_gcc_16(tmp_path):
    result = run_make_with_mock_compiler(tmp_path, "12", "")
    assert result.returncode != 0 and "is version 12" in result.stderr
    commands = re.findall(r"^    (.*)", result.stderr, re.M)
    assert "conda-forge" in commands[0]
    assert "\n".join(commands) in (REPOSITORY_ROOT / "docs/installing.md").read_text()


@pytest.mark.parametrize("sysroot, expected", [("/gcc16/x86_64-conda-linux-gnu/sysroot", True),
                                               ("", False)])
def test_conda_compiler_uses_the_system_headers_and_no_rpath(tmp_path, sysroot, expected):
    result = run_make_with_mock_compiler(tmp_path, "16.2.0", sysroot)
    assert result.returncode == 0, result.stderr
    commands = [line for line in result.stdout.splitlines() if " -o " in line]
    assert {"--sysroot=/" in command for command in commands} == {expected}
    assert ("-specs=builtin.specs" in commands[-1]) == expected
