"""Answers the benchmark's requests with DuckDB and its extensions. The argument is the number of threads."""

import contextlib
import datetime as dt
import importlib.resources
import json
import pathlib
import sys
import time
from typing import Any

import duckdb


def cell_text(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dt.date):
        return value.strftime("%Y-%m-%d %H:%M:%S.%f")
    return str(value)


def peak_memory() -> int:
    with contextlib.suppress(OSError):
        return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) << 10
    return 0


db = duckdb.connect(config={"threads": int(sys.argv[1]), "autoinstall_known_extensions": False})
for extension in ["avro", "httpfs", "iceberg", "tpch"]:
    package = pathlib.Path(str(importlib.resources.files(f"duckdb_extension_{extension}")))
    db.load_extension(str(next(package.rglob(f"{extension}.duckdb_extension"))))
# Neither engine keeps the contents of data files between queries.
db.execute("SET enable_external_file_cache = false; SET enable_progress_bar = false")

for line in sys.stdin:
    request = json.loads(line)
    with contextlib.suppress(OSError):
        pathlib.Path("/proc/self/clear_refs").write_text("5")
    began, cpu_before = time.perf_counter(), time.process_time()
    reply: dict[str, Any] = {}
    try:
        rows = db.execute(request["sql"], request["args"]).fetchall()
        reply = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - cpu_before}
        reply["rows"] = [] if request["timed"] else [[cell_text(value) for value in row] for row in rows]
    except duckdb.Error as error:
        reply["error"] = str(error)
    print(json.dumps(reply | {"peak": peak_memory()}), flush=True)
