"""Appends rows to the table default.bank of a REST catalog, and prints the id of each that was acknowledged.

Arguments: the catalog's URL, and how many rows.
"""

import sys

import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]
from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import CommitFailedException


def main() -> None:
    catalog = load_catalog("default", uri=sys.argv[1])
    appended = 0
    while appended < int(sys.argv[2]):
        table = catalog.load_table("default.bank")
        row = {"kind": "ledger", "id": -1 - appended, "amount": 0}
        try:
            table.append(pa.Table.from_pylist([row], schema=table.schema().as_arrow()))
        except (CommitFailedException, FileNotFoundError):  # it lost a race, to a commit or to an expiry
            continue
        print(row["id"])
        appended += 1


main()
