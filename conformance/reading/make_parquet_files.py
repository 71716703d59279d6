"""Writes the same rows in each of Parquet's codecs and encodings, with pyarrow, and variants with DuckDB.

Run it from this directory with the Python that conformance/install-peers.sh installs.
"""

import datetime as dt
import decimal
import json
import pathlib
import random
import uuid
from collections.abc import Callable
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from cells import cell, dump

OUT = pathlib.Path("../../iceberg/internal/parquet/testdata")
ROWS = 200
rng = random.Random(1)
decimal.getcontext().prec = 60


def maybe(make: Callable[[], Any]) -> Any:
    return None if rng.random() < 0.2 else make()


def some(make: Callable[[], Any]) -> list[Any]:
    return [maybe(make) for _ in range(rng.randrange(4))]


def small() -> int:
    return rng.randrange(-5, 50)


def word() -> str:
    return rng.choice(["", "a", "añil", "apple", "applesauce", "banana", "日本"]) + str(small()) * rng.randrange(2)


def scaled(digits: int, scale: int) -> decimal.Decimal:
    most = 10 ** rng.choice([2, digits])
    return decimal.Decimal(rng.randrange(1 - most, most)).scaleb(-scale)


def moment() -> dt.datetime:
    return dt.datetime(1960, 1, 1) + dt.timedelta(milliseconds=rng.randrange(2**41))


POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
COLUMNS: dict[str, tuple[Any, Callable[[], Any]]] = {
    "flag": (pa.bool_(), lambda: rng.random() < 0.5),
    "i32": (pa.int32(), lambda: rng.choice([small(), -(2**31), 2**31 - 1])),
    "i64": (pa.int64(), lambda: rng.choice([small(), rng.randrange(-(2**63), 2**63)])),
    "u32": (pa.uint32(), lambda: rng.choice([7, 2**31, 2**32 - 1])),
    "f32": (pa.float32(), lambda: small() / 3),
    "f64": (pa.float64(), lambda: rng.choice([small() / 7, small() / 7, float("nan"), float("-inf")])),
    "d9": (pa.decimal128(9, 2), lambda: scaled(9, 2)),
    "d18": (pa.decimal128(18, 4), lambda: scaled(18, 4)),
    "d25": (pa.decimal128(25, 0), lambda: scaled(25, 0)),
    "d38": (pa.decimal128(38, 10), lambda: scaled(38, 10)),
    "day": (pa.date32(), lambda: moment().date()),
    "clock": (pa.time32("ms"), lambda: moment().time()),
    "ts": (pa.timestamp("us"), moment),
    "word": (pa.string(), word),
    "blob": (pa.binary(), lambda: rng.randbytes(rng.randrange(4))),
    "code": (pa.binary(3), lambda: rng.choice([b"abc", b"abd", b"\xff\x00\x01"])),
    "uid": (pa.uuid(), lambda: uuid.UUID(int=small() * 3**79 % 2**128).bytes),
    "nothing": (pa.int64(), lambda: None),
    "point": (POINT, lambda: {"x": maybe(small), "tags": maybe(lambda: some(word))}),
    "grid": (pa.list_(pa.list_(pa.int64())), lambda: some(lambda: some(small))),
    "places": (
        pa.map_(pa.string(), POINT),
        lambda: {f"k{i}": maybe(lambda: {"x": small(), "tags": some(word)}) for i in range(rng.randrange(3))},
    ),
}
INTEGERS = ["id", "i32", "i64", "u32", "day", "clock", "ts", "nothing", "grid.list.element.list.element"]
BYTES = ["word", "blob", "point.tags.list.element"]
FIXED = ["d9", "d18", "d25", "d38", "code", "uid"]


def encoded(**columns: list[str]) -> dict[str, Any]:
    return {"use_dictionary": False, "column_encoding": {name: how for how, names in columns.items() for name in names}}


FILES: dict[str, dict[str, Any]] = {
    "plain_none_v1": {"use_dictionary": False, "compression": "none", "data_page_version": "1.0"},
    "plain_snappy_v2": {"use_dictionary": False, "compression": "snappy", "store_decimal_as_integer": True},
    "dictionary_gzip_v1": {"compression": "gzip", "data_page_version": "1.0", "coerce_timestamps": "ms"},
    "dictionary_none_v2": {"compression": "none", "use_compliant_nested_type": False},
    "fallback_brotli_v1": {
        "compression": "brotli",
        "data_page_version": "1.0",
        "dictionary_pagesize_limit": 100,
        "use_deprecated_int96_timestamps": True,
    },
    "delta_lz4_v2": {
        "compression": "lz4",
        **encoded(DELTA_BINARY_PACKED=INTEGERS, DELTA_BYTE_ARRAY=BYTES + FIXED, RLE=["flag"]),
    },
    "split_zstd_v1": {
        "compression": "zstd",
        "data_page_version": "1.0",
        **encoded(BYTE_STREAM_SPLIT=INTEGERS + FIXED + ["f32", "f64"], DELTA_LENGTH_BYTE_ARRAY=BYTES),
    },
    "indexed_zstd_v2": {
        "compression": "zstd",
        "write_page_index": True,
        "write_page_checksum": True,
        "write_statistics": True,
        "bloom_filter_options": {
            name: {"ndv": 200, "fpp": 0.001} for name in ["id", "i32", "f32", "d18", "word", "uid"]
        },
    },
}


def write_encodings() -> None:
    values = {"id": list(range(0, 2 * ROWS, 2))}
    values |= {name: [maybe(make) for _ in range(ROWS)] for name, (_, make) in COLUMNS.items()}
    schema = pa.schema([pa.field("id", pa.int64(), nullable=False)] + [(name, of) for name, (of, _) in COLUMNS.items()])
    table = pa.table(values, schema=schema)
    for name, options in FILES.items():
        layout = {"row_group_size": 140, "max_rows_per_page": 45, "write_batch_size": 15, "store_schema": False}
        pq.write_table(table, OUT / f"{name}.parquet", **(layout | {"write_statistics": ["id"]} | options))
    rows = table.to_pylist(maps_as_pydicts="strict")
    pathlib.Path("testdata/encodings.json").write_text(dump([[cell(value) for value in row.values()] for row in rows]))


DOCUMENTS = [
    {"a": 1, "b": "text", "list": [1, 2], "inner": {"x": True}},
    {"a": "not a number", "zebra": [None, {"deep": 2.5}], "aardvark": -7, "inner": {"x": False, "y": "long " * 20}},
    {"list": [3, "four", None], "b": None},
    {"list": list(range(300))},
    {},
    [1, {"a": 2}],
    "bare",
    17,
]


def write_variants() -> None:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("CREATE TABLE t (id BIGINT, whole JSON)")
    db.executemany("INSERT INTO t VALUES (?, ?)", [(i, json.dumps(document)) for i, document in enumerate(DOCUMENTS)])
    shredding = 'STRUCT(a BIGINT, b VARCHAR, list BIGINT[], "inner" STRUCT(x BOOLEAN))'
    db.execute(
        f"""COPY (SELECT id, whole::VARIANT AS doc, 'POINT (1 2)'::GEOMETRY AS place FROM t)
        TO '{OUT}/variant_shredded.parquet' (SHREDDING {{doc: '{shredding}'}}, GEOPARQUET_VERSION 'V2')"""
    )
    place = db.execute("SELECT ST_AsWKB('POINT (1 2)'::GEOMETRY)").fetchall()[0][0]
    rows = [[str(i), json.dumps(document), cell(place)] for i, document in enumerate(DOCUMENTS)]
    pathlib.Path("testdata/variants.json").write_text(dump(rows))


write_encodings()
write_variants()
