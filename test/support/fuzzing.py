"""Mutation of serialized values, and the check that a statement causes no internal error."""
import base64
import math
import os
import struct

import psycopg

# For a longer run: FUZZ_SEED=7 FUZZ_CALLS=500 make test T='test/robustness -k fuzz'
SEED = os.environ.get("FUZZ_SEED", "1")
CALL_COUNT = int(os.environ.get("FUZZ_CALLS", "40"))

BOUNDARY_NUMBERS = [
    0, 5e-324, 1e-300, 1e-160, 1e-17, 0.5, 1, 2**53, 1e160, 1.7e308, math.inf, math.nan
]


def compute_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


def compute_crc_table_entry(crc):
    for _ in range(8):
        crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc


CRC_TABLE = [compute_crc_table_entry(byte) for byte in range(256)]


def recompute_checksum(value):
    return value[:-4] + struct.pack(">I", compute_crc32c(value[:-4]))


def mutate_value(rng, value):
    """Returns a random mutation of the serialized value, with the original checksum."""
    body = bytearray(value[:-4])
    offset = rng.randrange(len(body))
    mutation_kind = rng.randrange(8)
    if mutation_kind == 0:
        body[offset] ^= 1 << rng.randrange(8)
    elif mutation_kind == 1:
        body[offset % 24] = rng.choice([0, 1, 2, 3, 8, 127, 255])
    elif mutation_kind == 2:
        body[offset:offset + rng.choice([0, 1, 8, len(body)])] = rng.randbytes(rng.choice([0, 1,
                                                                                           8]))
    else:
        # The sums are aligned from the end, and the other numbers are unaligned.
        end = len(body) - (offset if mutation_kind == 3 else offset // 8 * 8)
        body[max(end - 8, 0):end] = struct.pack(">d",
                                                rng.choice([1, -1]) * rng.choice(BOUNDARY_NUMBERS))
    return bytes(body) + value[-4:] if body != value[:-4] else mutate_value(rng, value)


def encode_base64(value):
    return base64.b64encode(value).decode()


def capture_outcome(action):
    """Calls action, and returns (result, None) or, after an error, (None, SQLSTATE)."""
    try:
        return action(), None
    except psycopg.Error as error:
        return None, error.sqlstate or "connection lost"


def read_text(db, type_, value):
    return db.fetch_value(f"SELECT {type_}_send(%s::{type_})", [encode_base64(value)])


def generate_forged_literals(db, rng, values, type_, count):
    """Returns count mutations of values, as literals that the input function of type_ accepts."""
    literals = []
    while len(literals) < count:
        value = rng.choice(values)
        for _ in range(rng.randint(1, 3)):
            value = mutate_value(rng, value) if len(value) > 32 else value
        if capture_outcome(lambda: read_text(db, type_, recompute_checksum(value)))[1] is None:
            literals.append(f"'{encode_base64(recompute_checksum(value))}'::{type_}")
    return literals


def build_forged_model(detail):
    """Returns a model whose other fields are NULL, so that none disagrees with detail."""
    return f"jsonb_populate_record(NULL::linreg_model, jsonb_build_object('detail', {detail}))"


def execute_without_fault(db, sql, parameters=None):
    """Executes sql, which may raise a user's error but no other, and returns the rows or None."""
    try:
        return db.fetch_rows(sql, parameters)
    except psycopg.Error as error:
        context = f"{error.sqlstate}: {error}\n{sql}\n{parameters}"
        assert error.sqlstate and not error.sqlstate.startswith(("XX", "53", "57")), context
        # 42601 with a statement_position is a syntax error in the generated SQL.
        assert not (error.sqlstate == "42601" and error.diag.statement_position), context
        return None
