"""Answers the benchmark's "plan" requests with PyIceberg, as iceberggo/main.go does with iceberg-go."""

import json
import sys
import time

from pyiceberg.table import StaticTable

for line in sys.stdin:
    file, column, lowest, highest = json.loads(line)["args"]
    began = time.perf_counter()
    tasks = StaticTable.from_metadata(file).scan(f"{column} >= {lowest} AND {column} <= {highest}").plan_files()
    rows = sum(task.file.record_count for task in tasks)
    print(json.dumps({"rows": [[str(rows)]], "seconds": time.perf_counter() - began}), flush=True)
