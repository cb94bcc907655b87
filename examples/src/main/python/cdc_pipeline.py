"""Debezium events into an orders table, and from there into a replica and two materialized views.

All three stay right through updates, deletes, and a backfill by INSERT OVERWRITE.
"""

import json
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

spark.sql("""
    CREATE TABLE IF NOT EXISTS orders (id BIGINT, region STRING, amount BIGINT)
    TBLPROPERTIES ('primary-key'='id')""")
spark.sql("""
    CREATE TABLE IF NOT EXISTS shipments (id BIGINT, carrier STRING)
    TBLPROPERTIES ('primary-key'='id')""")
spark.sql("""
    CREATE MATERIALIZED VIEW IF NOT EXISTS order_details AS
    SELECT id, region, amount, carrier FROM orders LEFT JOIN shipments USING (id)""")
spark.sql("""
    CREATE MATERIALIZED VIEW IF NOT EXISTS region_totals AS
    SELECT region, sum(amount) AS amount, count(*) AS orders, max(amount) AS largest
    FROM order_details GROUP BY region""")
spark.sql("""
    CREATE TABLE IF NOT EXISTS orders_replica (id BIGINT, region STRING, amount BIGINT)
    TBLPROPERTIES ('primary-key'='id')""")

ORDER = "STRUCT<id: BIGINT, region: STRING, amount: BIGINT>"
EVENT = f"op STRING, before {ORDER}, after {ORDER}, source STRUCT<lsn: BIGINT>"


def as_changes(events):
    """A delete event becomes a delete, any other an upsert. The log position orders them."""
    return (
        # Debezium follows each delete with a null, for Kafka's compaction.
        events.where("value IS NOT NULL")
        .selectExpr("coalesce(get_json_object(string(value), '$.payload'), string(value)) AS json")
        .selectExpr(f"from_json(json, '{EVENT}', map('mode', 'FAILFAST')) AS event")
        .selectExpr(
            "if(event.op = 'd', event.before, event.after) AS row",
            "if(event.op = 'd', 'delete', 'insert') AS _change_type",
            "event.source.lsn AS _commit_version",
        )
        .select("row.*", "_change_type", "_commit_version")
    )


def changes_of(table):
    feed = spark.readStream.option("readChangeFeed", "true")
    return feed.option("consumer-id", "replica").table(table)


def pipe(changes, table, query):
    (
        changes.writeStream.option("checkpointLocation", str(directory / "checkpoints" / query))
        .trigger(availableNow=True)
        .toTable(table)
        .awaitTermination()
    )


def catch_up():
    pipe(as_changes(spark.readStream.text(str(inbox))), "orders", "ingest")
    pipe(changes_of("orders"), "orders_replica", "replica")
    spark.sql("REFRESH MATERIALIZED VIEW region_totals CASCADE")
    for table in ("order_details", "region_totals", "orders_replica"):
        spark.sql(f"SELECT * FROM {table} ORDER BY 1").show()


def event(op, lsn, order_id, region=None, amount=None):
    row = {"id": order_id, "region": region, "amount": amount}
    return json.dumps({"op": op, "before" if op == "d" else "after": row, "source": {"lsn": lsn}})


inbox = directory / "events"
inbox.mkdir(parents=True, exist_ok=True)
sample_events = [
    event("r", 1, 1, "north", 100),
    event("r", 1, 2, "north", 50),
    event("c", 2, 3, "south", 70),
    event("c", 3, 4, "south", 10),
    event("u", 4, 2, "south", 55),
    event("d", 5, 4),
]
(inbox / "1.json").write_text("\n".join(sample_events))
spark.sql("INSERT INTO shipments VALUES (1, 'rail'), (3, 'air')")
catch_up()

# The backfill corrects order 1, drops order 3 and adds order 5.
spark.sql("INSERT OVERWRITE orders VALUES (1, 'north', 110), (2, 'south', 55), (5, 'west', 20)")
catch_up()
