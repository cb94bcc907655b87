"""Keeps revenue by region right while orders are changed, moved and deleted.

Each before-image takes its amount back out, and the sink adds each micro-batch exactly once.
"""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

if len(sys.argv) != 2:
    sys.exit("Give one argument: a directory for the example's tables and checkpoints.")
directory = Path(sys.argv[1]).absolute()

spark = (
    SparkSession.builder.config("spark.sql.catalog.example", "dev.spillway.spark.SpillwayCatalog")
    .config("spark.sql.catalog.example.warehouse", str(directory))
    .config("spark.sql.shuffle.partitions", "2")
    .getOrCreate()
)
spark.sql("USE example.default")


def catch_up():
    (
        spark.readStream.option("readChangeFeed", "true")
        .option("consumer-id", "revenue")
        .table("orders")
        .select("region", "amount", "_change_type")
        .writeStream.option("checkpointLocation", str(directory / "checkpoints" / "revenue"))
        .trigger(availableNow=True)
        .toTable("revenue")
        .awaitTermination()
    )
    spark.table("revenue").orderBy("region").show()


spark.sql("""
    CREATE TABLE IF NOT EXISTS orders (id INT, region STRING, amount BIGINT)
    TBLPROPERTIES ('primary-key'='id')""")
spark.sql("""
    CREATE TABLE IF NOT EXISTS revenue (region STRING, amount BIGINT)
    TBLPROPERTIES ('primary-key'='region', 'merge-engine'='aggregation',
                   'fields.amount.aggregate-function'='sum')""")

spark.sql("INSERT INTO orders VALUES (1, 'north', 100), (2, 'north', 50), (3, 'south', 70)")
catch_up()

spark.sql("INSERT INTO orders VALUES (1, 'north', 120), (2, 'south', 50)")
spark.sql("DELETE FROM orders WHERE id = 3")
catch_up()
