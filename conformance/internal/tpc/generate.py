"""Generates a TPC suite with DuckDB's extension: tables, queries and DuckDB's answers.

Usage: generate.py tpch|tpcds SCALE DIRECTORY
"""

import importlib
import json
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog


def connect(suite: str, database: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(database, config={"autoinstall_known_extensions": False})
    package = Path(str(importlib.import_module(f"duckdb_extension_{suite}").__file__)).parent
    connection.load_extension(str(next(package.rglob("*.duckdb_extension"))))
    connection.execute("SET enable_progress_bar = false")
    return connection


def export_tables(connection: duckdb.DuckDBPyConnection, directory: Path) -> dict[str, str]:
    """Makes an Iceberg table of each DuckDB table, and returns their metadata files."""
    catalog = SqlCatalog("tpc", uri="sqlite:///:memory:", warehouse=directory.as_uri())
    catalog.create_namespace("tpc")
    tables = {}
    for (name,) in connection.execute("SHOW TABLES").fetchall():
        file = directory / f"{name}.parquet"
        connection.table(name).write_parquet(str(file), compression="snappy")
        table = catalog.create_table(f"tpc.{name}", pq.read_schema(file))
        table.add_files([file.as_uri()])
        tables[name] = table.metadata_location
    return tables


def answer(connection: duckdb.DuckDBPyConnection, sql: str) -> list[list[str | None]]:
    return [[None if cell is None else str(cell) for cell in row] for row in connection.execute(sql).fetchall()]


def main(suite: str, scale: float, directory: Path) -> None:
    database = directory / "generator.duckdb"
    connection = connect(suite, database)
    connection.execute(f"CALL {'dbgen' if suite == 'tpch' else 'dsdgen'}(sf = {scale})")
    tables = export_tables(connection, directory)
    connection.execute("SET integer_division = true")
    queries = [
        {"Number": number, "SQL": sql, "Answer": answer(connection, sql)}
        for number, sql in connection.execute(f"SELECT query_nr, query FROM {suite}_queries() ORDER BY 1").fetchall()
    ]
    connection.close()
    database.unlink()
    (directory / "suite.json").write_text(json.dumps({"Sources": tables, "Queries": queries}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
