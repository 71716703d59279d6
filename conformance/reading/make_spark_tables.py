"""Writes small tables with Spark and Iceberg Java, and records Spark's answers to queries on them.

Run it from this directory with the Python that conformance/install-peers.sh installs, with TZ=UTC,
SPARK_LOCAL_IP=127.0.0.1, and ICEBERG_SPARK_JAR naming Iceberg's runtime jar.
"""

import os
import pathlib
import shutil
from typing import Any

from cells import cell, dump
from pyspark.sql import SparkSession

WAREHOUSE = pathlib.Path("/tmp/spark-tables")  # the tables record this path
shutil.rmtree(WAREHOUSE, ignore_errors=True)
spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.extraClassPath", os.environ["ICEBERG_SPARK_JAR"])
    .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
    .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
    .config("spark.sql.catalog.lake.type", "hadoop")
    .config("spark.sql.catalog.lake.warehouse", str(WAREHOUSE))
    .config("spark.sql.defaultCatalog", "lake")
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.sql.shuffle.partitions", "1")
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)
cases: list[dict[str, Any]] = []


def run(*statements: str) -> None:
    for statement in statements:
        spark.sql(statement).collect()


def record(query: str, in_spark: str | None = None) -> None:
    result = spark.sql(in_spark or query)
    cases.append(
        {"query": query, "columns": result.columns, "rows": [[cell(v) for v in row] for row in result.collect()]}
    )


def properties(version: int, *more: str) -> str:
    settings = [f"'format-version'='{version}'", "'write.metadata.delete-after-commit.enabled'='true'"]
    settings += ["'write.metadata.previous-versions-max'='1'", *more]
    return f"USING iceberg TBLPROPERTIES ({', '.join(settings)})"


MERGE_ON_READ = ["'write.delete.mode'='merge-on-read'", "'write.update.mode'='merge-on-read'"]
LINEAGE = "_row_id, _last_updated_sequence_number"

for name, version, modes in [("vectors", 3, MERGE_ON_READ), ("positions", 2, MERGE_ON_READ), ("rewritten", 3, [])]:
    table = f"db.{name}"
    run(
        f"CREATE TABLE {table} (id bigint, kind string, score double) {properties(version, *modes)} PARTITIONED BY (kind)",
        f"INSERT INTO {table} SELECT id, IF(id % 2 = 0, 'even', 'odd'), IF(id = 7, double('NaN'), id / 4) FROM range(16)",
        f"ALTER TABLE {table} CREATE TAG loaded RETAIN 36500 DAYS",
        f"DELETE FROM {table} WHERE id IN (0, 3, 4)",
        f"UPDATE {table} SET score = -1 WHERE id IN (5, 6)",
    )
    record(f"SELECT *, _pos, _spec_id, _partition, _file{', ' + LINEAGE if version == 3 else ''} FROM {table}")
    record(f"SELECT id FROM {table} WHERE score > 3.4")
    record(f"SELECT count(*) AS n FROM {table}")
    record(f"SELECT id FROM {table} FOR VERSION AS OF 'loaded' WHERE kind = 'odd'")
record("SELECT id FROM db.vectors WHERE _last_updated_sequence_number = 3 OR _row_id < 3")
for kind in [
    "snapshots",
    "history",
    "refs",
    "files",
    "delete_files",
    "manifests",
    "partitions",
    "metadata_log_entries",
]:
    record(f"SELECT * FROM db.vectors.{kind}")

TYPES = """id int, flag boolean, ratio float, price decimal(9,2), big decimal(38,10), day date, ts timestamp,
    local_ts timestamp_ntz, `odd name.1` string, blob binary,
    deep struct<n: int, items: array<struct<tags: map<string, array<float>>, day: date>>>, by_id map<int, string>"""
FULL = """(1, true, 0.5, -12.34, -1234567890123456789012345678.0123456789, date'1969-12-31', timestamp'1969-12-31 23:59:59.999999',
    timestamp_ntz'9999-12-31 23:59:59', 'añil', x'00ff',
    struct(7, array(struct(map('a', array(1.5, null), 'b', array(), 'c', null), date'2024-02-29'), null, struct(null, null))),
    map(1, 'one', 2, null))"""
SPARSE = "(2, false, float('NaN'), 0, 0, null, null, null, '', x'', struct(null, array()), map())"
EMPTY = "(3" + ", null" * 11 + ")"

for name in ["parquet", "avro"]:
    table = f"db.{name}_types"
    run(
        f"CREATE TABLE {table} ({TYPES}) " + properties(2, f"'write.format.default'='{name}'", *MERGE_ON_READ),
        f"INSERT INTO {table} VALUES {FULL}, {SPARSE}, {EMPTY}, (4" + ", null" * 11 + ")",
        f"DELETE FROM {table} WHERE id = 4",
        f"ALTER TABLE {table} ALTER COLUMN id TYPE bigint",
        f"ALTER TABLE {table} ALTER COLUMN ratio TYPE double",
        f"ALTER TABLE {table} ALTER COLUMN price TYPE decimal(20,2)",
        f"ALTER TABLE {table} ALTER COLUMN deep.n TYPE bigint",
        f"ALTER TABLE {table} RENAME COLUMN deep.n TO m",
        f"ALTER TABLE {table} DROP COLUMN flag",
        f"ALTER TABLE {table} ADD COLUMNS (flag string, deep.extra int)",
        f"INSERT INTO {table} (id, price, flag) VALUES (5000000000, 123456789012345678.90, 'new')",
    )
    record(f"SELECT * FROM {table}")
    record(f"SELECT id, deep.m, deep.extra, deep.items FROM {table} WHERE deep.m = 7 OR deep IS NULL")
    record(f"SELECT id FROM {table} WHERE ratio > 1 OR price < 0 OR id > 4000000000")

DOCUMENTS = """(1, parse_json('{"a": 1, "b": [true, null, "x"]}')), (2, parse_json('{"a": "one"}')), (3, null)"""
for name, more in [
    ("variants", "'write.parquet.shred-variants'='true'"),
    ("avro_variants", "'write.format.default'='avro'"),
]:
    run(
        f"CREATE TABLE db.{name} (id int, doc variant) {properties(3, more)}",
        f"INSERT INTO db.{name} VALUES {DOCUMENTS}",
    )
    record(f"SELECT * FROM db.{name}", f"SELECT id, to_json(doc) AS doc FROM db.{name}")

run("CREATE TABLE db.orc (id int) " + properties(2, "'write.format.default'='orc'"), "INSERT INTO db.orc VALUES (1)")

shutil.rmtree("testdata/spark", ignore_errors=True)
shutil.copytree(WAREHOUSE, "testdata/spark", ignore=shutil.ignore_patterns("*.crc"))
pathlib.Path("testdata/spark.json").write_text(dump(cases))
