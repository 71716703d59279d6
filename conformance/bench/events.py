"""Writes 6 million events and two dimensions with PyIceberg's defaults, into the directory that is its argument."""

import pathlib
import shutil
import sys

import duckdb
from pyiceberg.catalog.sql import SqlCatalog

TABLES = {
    "events": """
        SELECT i AS id,
            TIMESTAMP '2024-01-01' + to_microseconds(i * 5000000 + (hash(i * 16 + 1) % 5000000)::BIGINT) AS ts,
            (hash(i * 16 + 2) % 1000000)::BIGINT AS user_id,
            (hash(i * 16 + 3) % 10000)::INTEGER AS product_id,
            ['view', 'click', 'search', 'cart', 'order', 'refund', 'review', 'share'][1 + (hash(i * 16 + 4) % 8)::INTEGER] AS kind,
            'https://' || ['shop', 'www', 'm', 'news'][1 + (hash(i * 16 + 5) % 4)::INTEGER] || '.example.com/'
                || ['garden', 'kitchen', 'books', 'toys', 'sport', 'music', 'tools'][1 + (hash(i * 16 + 6) % 7)::INTEGER]
                || '/' || (hash(i * 16 + 7) % 5000000) AS url,
            CASE WHEN hash(i * 16 + 8) % 20 > 0 THEN 1 + (hash(i * 16 + 9) % 50)::INTEGER END AS quantity,
            (hash(i * 16 + 10) % 100000)::DOUBLE / 100 AS price
        FROM (SELECT range AS i FROM range(6000000))""",
    "products": """
        SELECT range::INTEGER AS product_id, 'brand ' || hash(range * 16 + 11) % 100 AS brand, (hash(range * 16 + 12) % 25)::INTEGER AS aisle
        FROM range(10000)""",
    "users": """
        SELECT range AS user_id, 'country ' || hash(range * 16 + 13) % 40 AS country, 18 + (hash(range * 16 + 14) % 60)::INTEGER AS age
        FROM range(1000000)""",
}

warehouse = pathlib.Path(sys.argv[1])
catalog = SqlCatalog("bench", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=warehouse.as_uri())
catalog.create_namespace("default")
db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.execute("SET enable_progress_bar = false")
for name, select in TABLES.items():
    rows = db.execute(select).to_arrow_table()
    location = warehouse / "default" / name
    table = catalog.create_table(("default", name), rows.schema, location=location.as_uri())
    table.append(rows)
    # This name makes the directory a file catalog too.
    shutil.copy(table.metadata_location.removeprefix("file://"), location / "metadata" / "v1.metadata.json")
