"""Runs each line of standard input in Spark, on the Hadoop catalog in the directory given as argument.

For each statement that returns rows, prints their first column on one line.
"""

import os
import sys

from pyspark.sql import SparkSession


def main() -> None:
    settings: dict[str, str | int | float | bool] = {
        "spark.driver.extraClassPath": os.environ["ICEBERG_SPARK_JAR"],
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": sys.argv[1],
        "spark.sql.defaultCatalog": "lake",
        "spark.sql.shuffle.partitions": 1,
        "spark.ui.enabled": False,
    }
    spark = SparkSession.builder.master("local[1]").config(map=dict(settings)).getOrCreate()
    for statement in sys.stdin:
        if rows := spark.sql(statement).collect():
            print(*(row["tableName"] if "tableName" in row else row[0] for row in rows))


main()
