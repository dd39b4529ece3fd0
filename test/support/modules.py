"""Builds the C code of the tests: the server modules of test/modules, and the native programs."""
import os
import pathlib
import subprocess

from support import REPOSITORY_ROOT
from support.database import run_pg_config


def build_module(name):
    """Compiles test/modules/<name>.c into the server's directory, and returns its path."""
    library = pathlib.Path(os.environ["LINREG_SERVER"]) / f"{name}.so"
    subprocess.run([
        os.environ.get("CC", "gcc"), "-std=gnu23", "-D_GNU_SOURCE", "-shared", "-fPIC", "-Wall",
        "-Wextra", "-Werror", "-isystem",
        run_pg_config("--includedir-server"), "-isystem",
        run_pg_config("--includedir"), "-idirafter", REPOSITORY_ROOT / "mk/include", "-I",
        REPOSITORY_ROOT / "src", "-o", library, REPOSITORY_ROOT / f"test/modules/{name}.c"
    ], check=True)
    library.chmod(0o755)
    return library


def build_native_program(name):
    """Builds a program of mk/native.mk, and returns its path. The programs share object files."""
    program = f"build/mutator/{name}"
    subprocess.run(["flock", "mk/native.mk", "make", "--silent", f"-j{os.cpu_count()}", "-f",
                    "mk/native.mk", program], cwd=REPOSITORY_ROOT, check=True)
    return REPOSITORY_ROOT / program
