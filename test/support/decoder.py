"""A decoder of stored values that follows docs/format.md and shares no code with the extension."""
import base64
import io
import math
import struct
from fractions import Fraction
from types import SimpleNamespace

STATUSES = ["ok", "collinear", "constant response", "no residual degrees of freedom",
            "not converged", "precision lost", "out of range", "no usable rows", "non-finite input",
            "separation", "separation", "not identified", "invalid response", "no usable rows"]
METHODS = ["ols", "stepwise", "best subset", "ridge", "lasso", "elastic net", "quantile", "minimax",
           "exponentially weighted", "2sls", "logit", "probit", "poisson", "constrained", "bounded"]
COVARIANCE_TYPES = ["", "classical", "HC0", "HC1", "HC2", "HC3", "Newey-West", "Driscoll-Kraay",
                    "CR1", "Powell", "sandwich", "CR3", "classical"]
COLUMN_TYPES = ["unknown", "number", "boolean", "text", "citext", "date", "timestamp",
                "timestamptz", "time", "interval", "money", "array", "pgvector", "char"]
VARIABLE_KINDS = ["number", "category", "category with reference", "category of i", "spline",
                  "fourier", "offset"]
METRICS = ["overall_r2", "levels", "components", "singleton_rows", "separated_rows", "iterations",
           "clusters", "periods", "covariance_repaired", "first_stage_f", "first_stage_p_value",
           "wu_hausman", "wu_hausman_p_value", "sargan", "sargan_p_value"]


class Reader(io.BytesIO):
    def read_array(self, code, count):
        layout = struct.Struct(f">{count}{code}")
        return list(layout.unpack(self.read(layout.size)))

    def read_u8(self):
        return self.read_array("B", 1)[0]

    def read_u32(self):
        return self.read_array("I", 1)[0]

    def read_f64(self):
        return self.read_array("d", 1)[0]

    def read_dd(self):
        return sum(map(Fraction, self.read_array("d", 2)))

    def read_string(self):
        return bytes(iter(self.read_u8, 0)).decode()

    def read_section(self):
        return Reader(self.read(self.read_u32()))

    def read_sections(self):
        sections = {}
        while not self.is_at_end():
            tag = self.read(1).decode()
            sections[tag] = self.read_section()
        assert list(sections) == sorted(sections)
        return sections

    def is_at_end(self):
        return self.tell() == len(self.getvalue())


def compute_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def read_variable(data):
    variable = SimpleNamespace(source=data.read_string(), name=data.read_string(),
                               kind=VARIABLE_KINDS[data.read_u8()], degree=data.read_u8())
    variable.category = variable.kind.startswith("category")
    if variable.kind == "category with reference":
        variable.reference = data.read_string()
    elif variable.kind == "category of i":
        variable.omitted = [data.read_string() for _ in range(data.read_u32())]
    return variable


def read_formula(data):
    """Reads section F. Each of the result's columns is a dict from variable to power or label."""
    text, expansion = data.read_string(), data.read_section()
    intercept = expansion.read_u8()
    variables = [read_variable(expansion) for _ in range(expansion.read_u32())]
    terms = [[variables[v] for v in expansion.read_array("I", expansion.read_u8())]
             for _ in range(expansion.read_u32())]
    assert expansion.is_at_end()

    def expand_term(term, levels):
        columns = [levels]
        for v in term:
            if not v.category:
                columns = [column | {v.source: power} for power in range(1, max(v.degree, 1) + 1)
                           for column in columns]
        return columns

    columns = [column for term in terms if not any(v.category for v in term)
               for column in expand_term(term, {})]
    cells = []
    while not data.is_at_end():
        if data.read_u8() == 0:
            variable, _, label = variables[data.read_u32()], data.read_f64(), data.read_string()
            cells.append({variable.source: label})
            columns.append(cells[-1])
        else:
            term = terms[data.read_u32()]
            cells.append(dict(item for v in term if v.category
                              for item in cells[data.read_u32()].items()))
            columns += expand_term(term, cells[-1])
    return SimpleNamespace(text=text, intercept=intercept, variables=variables, columns=columns)


def read_input_types(data):
    data.read_u8()
    types = {}
    while not data.is_at_end():
        name = data.read_string()
        types[name] = COLUMN_TYPES[data.read_u8()]
        data.read_u8()
        if types[name] in ("array", "pgvector"):
            data.read_u32()
    return types


def read_schema(stats, sections):
    names, formula, origins, precision, types, groups = map(sections.get, "NFOPTW")
    stats.names = names and [names.read_string() for _ in range(stats.column_count - 1)]
    stats.formula = formula and read_formula(formula)
    variables = stats.formula.variables if formula else []
    stats.origins = {variable.source: origins.read_f64() if origins else 0
                     for variable in variables}
    stats.precision = precision and list(precision.read())
    stats.types = types and read_input_types(types)
    if groups:
        stats.singleton_count, stats.unit_singleton_count = groups.read_array("q", 2)
        stats.fingerprints = groups.read_array("I", len(groups.getvalue()) // 4 - 4)


def read_stats(reader):
    assert reader.read_u8() == 2
    sections = reader.read_sections()
    data = sections["C"]
    stats = SimpleNamespace(tags=set(sections), flags=data.read_u8(), responses=data.read_u32(),
                            column_count=data.read_u32())
    read_schema(stats, sections)
    stats.rows, stats.skipped, stats.non_finite, stats.overflowed, stats.groups = data.read_array(
        "q", 5)
    stats.log_weights = data.read_dd()
    high, low = (data.read_array("d", math.comb(stats.column_count + 1, 2)) for _ in range(2))
    stats.triangle = [Fraction(a) + Fraction(b) for a, b in zip(high, low)]
    stats.nonzero, stats.merge_error_bound, stats.absorbed = (data.read_array(
        "d", stats.column_count) for _ in range(3))
    assert all(section.is_at_end() for section in sections.values())
    return stats


def read_estimates(data):
    intercept, method, covariance_type, status, matrix_count = data.read_array("B", 5)
    fit = SimpleNamespace(intercept=intercept, method=METHODS[method],
                          covariance_type=COVARIANCE_TYPES[covariance_type],
                          status=STATUSES[status], codes=(method, covariance_type, status))
    fit.lambda_, fit.l1_ratio, fit.tau, fit.loss = data.read_array("d", 4)
    [fit.count] = data.read_array("q", 1)
    fit.coefficient_statuses = data.read_array("B", data.read_u32())
    fit.coef = [data.read_dd() for _ in fit.coefficient_statuses]
    rank = fit.coefficient_statuses.count(2)
    fit.matrices = [[data.read_array("d", rank) for _ in range(rank)] for _ in range(matrix_count)]
    return fit


def read_fixed_effects(data, column_count):
    """Returns a dict from each effect's name to a dict from a level's labels to its estimate."""
    effect_count, has_reported, has_null_vector = data.read_array("B", 3)
    constant = data.read_dd()
    data.read_array("d", 2 * column_count * has_null_vector)
    effects = {}
    for _ in range(effect_count):
        name = data.read_string()
        columns = [(data.read_string(), data.read_u8()) for _ in range(data.read_u8())]
        levels = [tuple(data.read_string() for _ in columns) for _ in range(data.read_u32())]
        estimates = [estimate + (0 if effects else constant)
                     for estimate in data.read_array("d", len(levels))]
        effects[name] = dict(zip(levels,
                                 data.read_array("d", len(levels)) if has_reported else estimates))
        data.read_array("d", len(levels) * has_null_vector)
    return effects


def read_supplement(data, fit):
    fit.test_df, fit.null_loss, fit.deviance, _, _, _, fit.log_lik = data.read_array("d", 7)
    fit.weight_column, fit.weight_flags = data.read_string(), data.read_u8()
    fit.unbounded = data.read_array("B", len(fit.coef) * data.read_u8())
    fit.metrics = {(METRICS[data.read_u8()], data.read_string()): data.read_f64()
                   for _ in range(data.read_u32())}


def read_fit(reader, stats):
    assert reader.read_u8() == 2
    sections = reader.read_sections()
    fit = read_estimates(sections["E"])
    fit.tags, fit.effects, fit.metrics = set(sections), {}, {}
    if data := sections.get("C"):
        fit.constraints = [data.read_array("d", len(fit.coef)) for _ in range(data.read_u32())]
    if data := sections.get("D"):
        fit.half_life, fit.effective_row_count, fit.residual_weight = data.read_array("d", 3)
    if data := sections.get("G"):
        fit.effects = read_fixed_effects(data, stats.column_count)
    if data := sections.get("S"):
        read_supplement(data, fit)
    assert all(section.is_at_end() for section in sections.values())
    return fit


def decode_value(text):
    """Decodes the base64 text and returns (stats, fit). fit is None for a linreg_stats."""
    raw = base64.b64decode(text, validate=True)
    assert compute_crc32c(raw[:-4]) == int.from_bytes(raw[-4:], "big")
    data = Reader(raw[1:-4])
    assert raw[:1] in (b"S", b"M")
    fit_data = data.read_section() if raw[:1] == b"M" else None
    stats = read_stats(data)
    return stats, fit_data and read_fit(fit_data, stats)
