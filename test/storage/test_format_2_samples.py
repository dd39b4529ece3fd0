"""Sample values of format 2 cover docs/format.md, and give the results that 1.1.0 gave for them.

In test/data/format-2.json, version 1.1.0 computed each `value` by its `query` from the rows of
format-2.sql. Add samples for new sections, but never regenerate one.
"""
import json
import math

import pytest

from support import REPOSITORY_ROOT, decoder
from support.reference import assert_close

DATA_DIRECTORY = REPOSITORY_ROOT / "test/data"
SAMPLES = json.loads((DATA_DIRECTORY / "format-2.json").read_text())
DECODED = {name: decoder.decode_value(sample["value"]) for name, sample in SAMPLES.items()}
MODEL_NAMES = [name for name, (_, fit) in DECODED.items() if fit]
MODEL_FROM_DETAIL = """json_populate_record(NULL::linreg_model,
    json_build_object('detail', %s::text))"""


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute((DATA_DIRECTORY / "format-2.sql").read_text())


def fetch_results(db, model_expression, parameters):
    # A model keeps the time zone of its fit, so this one must not matter.
    db.execute("SET TimeZone = 'Pacific/Auckland'")
    return db.fetch_value(f"""SELECT json_build_object(
        'model', linreg_to_json(m) - 'metrics',
        'metrics', (SELECT json_object_agg(concat_ws(' ', metric, term), value)
                    FROM linreg_metrics(m)),
        'effects', (SELECT json_object_agg(effect || ' ' || level, estimate)
                    FROM linreg_fixed_effects(m) WHERE method LIKE '%%fixed effects%%'
                        AND formula LIKE '%%|%%'),
        'predictions', ARRAY(SELECT CASE
                WHEN formula IS NOT NULL THEN linreg_predict(m, t.*)
                WHEN method NOT LIKE '%%fixed effects%%' THEN linreg_predict(m, ARRAY[x, z]) END
            FROM t WHERE i IN (5, 18, 31) ORDER BY i))
        FROM (SELECT {model_expression} OFFSET 0) q (m),
            jsonb_to_record(linreg_to_json(m)) AS fields (method text, formula text)""", parameters)


def fetch_sample_results(db, value):
    is_model = decoder.decode_value(value)[1] is not None
    return fetch_results(db, MODEL_FROM_DETAIL if is_model else "linreg_ols(%s::linreg_stats)",
                         [value])


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_gives_its_results(db, name):
    assert_close(fetch_sample_results(db, SAMPLES[name]["value"]), SAMPLES[name]["results"],
                 rel=1e-10)


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_is_written_back_unchanged(db, name):
    type_name = "linreg_detail" if name in MODEL_NAMES else "linreg_stats"
    value = SAMPLES[name]["value"]
    assert db.fetch_value(f"SELECT %s::{type_name}::text", [value]) == value


@pytest.mark.parametrize("name", [name for name in SAMPLES if name not in MODEL_NAMES])
def test_sample_statistics_merge_with_new_ones(db, name):
    sample = SAMPLES[name]
    db.execute("SET TimeZone = 'America/New_York'")
    new = db.fetch_value(f"SELECT ({sample['query']})::text")
    actual = fetch_results(db, "linreg_ols(%(new)s::linreg_stats + %(old)s - %(new)s)",
                           {"old": sample["value"], "new": new})
    assert_close(actual["model"], sample["results"]["model"], rel=1e-8)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_decoded_sample_matches_its_results(name):
    stats, fit = DECODED[name]
    results = SAMPLES[name]["results"]
    assert fit.status == results["model"]["status"]
    assert fit.method in results["model"]["method"]
    assert fit.covariance_type in results["model"]["method"]
    for (metric, term), value in fit.metrics.items():
        assert_close(None if math.isnan(value) else value,
                     results["metrics"][f"{metric} {term}".strip()])
    assert_close({f"{effect} {'^'.join(labels)}": estimate for effect, levels in fit.effects.items()
                  for labels, estimate in levels.items()}, results["effects"] or {})


def test_samples_cover_the_format():
    statistics = [stats for stats, _ in DECODED.values()]
    fits = [DECODED[name][1] for name in MODEL_NAMES]
    assert set().union(*(stats.tags for stats in statistics)) == set("CFNOPTW")
    assert set().union(*(fit.tags for fit in fits)) == set("CDEGS")
    assert [set(codes) for codes in zip(*(fit.codes for fit in fits))] == [
        set(range(len(names)))
        for names in (decoder.METHODS, decoder.COVARIANCE_TYPES, decoder.STATUSES)]
    assert {metric for fit in fits for metric, _ in fit.metrics} == set(decoder.METRICS)
    assert {variable.kind for stats in statistics if stats.formula
            for variable in stats.formula.variables} == set(decoder.VARIABLE_KINDS)
    assert {type_name for stats in statistics if stats.types
            for type_name in stats.types.values()} == set(decoder.COLUMN_TYPES[2:])
