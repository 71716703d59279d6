"""Takes one turn on a table with PyIceberg, and prints the ids that it found there.

Standard input is JSON: the catalog's "properties", the "table", and an id to "append" and one to
"delete". With "metadata" instead of "table" it only reads that file's table.
"""

import json
import sys

import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable, Table


def main() -> None:
    turn = json.load(sys.stdin)
    table: Table
    if "metadata" in turn:
        table = StaticTable.from_metadata(turn["metadata"], turn["properties"])
    else:
        table = load_catalog("default", **turn["properties"]).load_table(turn["table"])
    found = sorted(table.scan().to_arrow()["id"].to_pylist())
    if "table" in turn:
        table.append(pa.Table.from_pylist([{"id": turn["append"], "tag": "py"}], schema=table.schema().as_arrow()))
        table.delete(f"id = {turn['delete']}")
    print(*found)


main()
