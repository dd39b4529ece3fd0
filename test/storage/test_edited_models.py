"""A model whose defining fields disagree with its detail is rejected."""
import re

import pytest

from support.calls import CALLS, FITS_QUERY, ROWS

MODEL_CALLS = [call for call in CALLS if re.search(r"\(f?m\b", call)]


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(f"CREATE TABLE t AS {ROWS.format(shift=0)}; CREATE TABLE f AS {FITS_QUERY}")
    db.execute("""CREATE FUNCTION edit_slope(m linreg_model, change float8) RETURNS linreg_model
        LANGUAGE plpgsql AS 'BEGIN m.coef[2] := m.coef[2] + change; RETURN m; END'""")


@pytest.mark.parametrize("call", MODEL_CALLS)
def test_every_reader_rejects_an_edited_coefficient(db, call):
    db.execute("BEGIN; UPDATE f SET m.coef[2] = 100, fm.coef[2] = 100")
    error = db.expect_error(call)
    assert error.sqlstate == "22023"
    assert error.message_primary == "the model's coef disagrees with its detail"
    assert error.message_detail.startswith("Element 2 is 100, but detail has ")


@pytest.mark.parametrize("assignment", [
    "coef[1] = NULL", "coef[1] = 'NaN'", "coef[9] = 1", "coef = '{}'",
    "coef[2] = (fm).coef[2] * (1 + 1e-12)", "terms[2] = 'b'", "terms[2] = NULL",
    "terms = (fm).terms[:2]", "formula = 'y ~ a'", "response = 'w'", "lambda = 1", "l1_ratio = 0"])
def test_edited_field_is_rejected_unless_null(db, assignment):
    field = re.match(r"\w+", assignment)[0]
    query = "SELECT linreg_predict(fm, t.*) FROM t, {} ORDER BY i"
    db.execute(f"""DROP TABLE IF EXISTS edited; CREATE TABLE edited AS TABLE f;
        UPDATE edited SET fm.{assignment}""")
    assert f"{field} disagrees" in db.expect_error(query.format("edited")).message_primary
    db.execute(f"UPDATE edited SET fm.{field} = NULL")
    assert db.fetch_rows(query.format("edited")) == db.fetch_rows(query.format("f"))


@pytest.mark.parametrize("copy", [
    "m::text::linreg_model", "json_populate_record(NULL::linreg_model, to_json(m))",
    "jsonb_populate_record(NULL::linreg_model, to_jsonb(m))",
    "json_populate_record(NULL::linreg_model, json_build_object('detail', (m).detail))"])
@pytest.mark.parametrize("model", [
    "linreg(y, ARRAY[a, i])", "linreg(y, ARRAY[a, a])", "linreg(y * 1e-310, ARRAY[a, i])",
    "linreg_lasso(linreg_stats(y, ARRAY[a, i]), 1 / 3.0::float8)", "linreg(y, ARRAY[a, 'NaN'])",
    "linreg_stepwise(linreg_stats(y, ARRAY[w, i]))"])
def test_copies_with_15_digits_are_accepted(db, model, copy):
    db.execute("SET extra_float_digits = 0")
    assert db.fetch_value(f"""SELECT linreg_predict({copy}, '{{1, 2}}')
        IS NOT DISTINCT FROM linreg_predict(m, '{{1, 2}}') FROM (SELECT {model} m FROM t) q""")


@pytest.mark.parametrize("storage", ["PLAIN", "MAIN", "EXTERNAL", "EXTENDED"])
@pytest.mark.parametrize("assignment", ["coef[2] = 100", "terms[2] = 'z1'", "response = 'z'"])
def test_cached_original_does_not_hide_an_edited_copy(db, storage, assignment):
    db.execute(f"""BEGIN; CREATE TABLE copies (id int, m linreg_model);
        ALTER TABLE copies ALTER m SET STORAGE {storage};
        INSERT INTO copies SELECT id, linreg(y, x || array_fill(0::float8, '{{14}}'))
        FROM t, generate_series(1, 2) id GROUP BY id;
        UPDATE copies SET m.{assignment} WHERE id = 2""")
    error = db.expect_error("""SELECT linreg_predict(m, array_fill(1, '{16}'))
        FROM (SELECT m FROM copies ORDER BY id OFFSET 0) q""")
    assert "disagrees" in error.message_primary


def test_edit_on_a_later_row_is_rejected(db):
    assert "disagrees" in db.expect_error(
        "SELECT linreg_predict(edit_slope(m, i / 12), x) FROM f, t").message_primary
