"""Appends the Parquet files of a directory, held in memory, to new tables with PyIceberg's defaults, a table for each request."""

import json
import pathlib
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

pa.set_cpu_count(int(sys.argv[2]))
rows = pq.read_table(sys.argv[1])
rows = rows.cast(pa.schema(field.remove_metadata() for field in rows.schema))

for line in sys.stdin:
    warehouse = pathlib.Path(json.loads(line)["args"][0])
    catalog = SqlCatalog("bench", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=warehouse.as_uri())
    catalog.create_namespace("default")
    table = catalog.create_table("default.events", rows.schema)
    began, cpu_before = time.perf_counter(), time.process_time()
    table.append(rows)
    print(json.dumps({"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - cpu_before}), flush=True)
