"""Prints the correct digits of linreg and of R's lm on NIST's data sets, as a Markdown table."""
import sys

from support import nist
from support.database import DATA_DIRECTORY, create_database
from support.reference import run_r


def format_cell(coef, std_err, name):
    if None in coef:
        return "drops a term"
    return " / ".join(f"{nist.count_correct_digits(actual, expected):.1f}"
                      for actual,
                      expected in zip((coef, std_err), nist.read_certified_values(name)))


def measure_data_set(db, name):
    suffix = "" if nist.has_intercept(name) else " - 1"
    degree = nist.DEGREES[name]
    arrays = db.fetch_model(nist.load_design(db, name))
    db.load_data_set(f"nist/{name}")
    terms = f"poly(x, {degree})" if degree else "."
    formula = db.fetch_model(f"SELECT linreg('y ~ {terms}{suffix}', {name}.*) FROM {name}")
    y, x = zip(*nist.read_design(name))
    lm = run_r(f"lm_fields(lm(y ~ x{suffix}))", y=y, x=x)
    return [name, format_cell(lm["coef"], lm["std_err"], name),
            *(format_cell(model.coef, model.std_err, name) for model in (arrays, formula))]


def main():
    if not (DATA_DIRECTORY / "nist/certified.csv").exists():
        sys.exit(f"NIST's data is not in {DATA_DIRECTORY / 'nist'}: see docs/accuracy.md.")
    print(run_r("paste(R.version.string, 'with', extSoftVersion()['BLAS'])"))
    print("\n| data set | R `lm` | linreg, arrays | linreg, formula |\n|---|---|---|---|")
    with create_database() as db:
        for name in nist.DEGREES:
            print(f"| {' | '.join(measure_data_set(db, name))} |")


if __name__ == "__main__":
    main()
