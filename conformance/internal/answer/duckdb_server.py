"""Runs each JSON string on standard input as SQL, and answers with a line of JSON in the form of answer.Table."""

import datetime
import decimal
import json
import math
import signal
import sys

import duckdb

SETTINGS = """
SET threads = 1;
SET memory_limit = '1GB';
SET temp_directory = '';
SET autoinstall_known_extensions = false;
SET integer_division = true;
SET default_null_order = 'nulls_last';
SET TimeZone = 'UTC';
"""

MOST_ROWS = 2000
MOST_CPU_SECONDS = 3

INTEGERS = {"tinyint", "smallint", "integer", "bigint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint"}
REALS = {"float", "double", "decimal"}


def trimmed(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def member(value: object) -> str:
    """Spells what JSON has no type for, inside a list, struct or map."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)


def cell(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return "NaN"
        case float() if math.isinf(value):
            return "+Inf" if value > 0 else "-Inf"
        case float():
            return f"{value:.12g}"
        case decimal.Decimal():
            return trimmed(f"{value:f}")
        case datetime.datetime() | datetime.time():
            return trimmed(str(value))
        case bytes():
            return "\\x" + value.hex()
        case list() | dict():
            return json.dumps(value, default=member, separators=(",", ":"), ensure_ascii=False)
        case "":
            return "(empty)"
    return str(value).replace("\n", "\\n").replace("\t", "\\t")


def usable(db: duckdb.DuckDBPyConnection) -> bool:
    try:
        db.execute("SELECT 1")
    except duckdb.Error:
        return False
    return True


def run(db: duckdb.DuckDBPyConnection, text: str) -> dict[str, object]:
    try:
        result = db.execute(text)
        columns = result.description or []
        rows = [[cell(value) for value in row] for row in result.fetchmany(MOST_ROWS + 1)]
    except (duckdb.Error, OverflowError, ValueError) as error:
        return {"Error": str(error), "Fatal": not usable(db)}
    kinds = ["I" if column[1].id in INTEGERS else "R" if column[1].id in REALS else "T" for column in columns]
    names = [column[0] for column in columns]
    return {"Names": names, "Kinds": "".join(kinds), "Rows": rows, "Cut": len(rows) > MOST_ROWS}


def main() -> None:
    db = duckdb.connect().execute(SETTINGS)
    for line in sys.stdin:
        # DuckDB loops for ever on some queries. The timer's signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
        reply = run(db, json.loads(line))
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
