package dev.spillway.bench;

import static dev.spillway.bench.run.Engine.COMET;
import static dev.spillway.bench.run.Engine.DELTA;
import static dev.spillway.bench.run.Engine.DUCKDB;
import static dev.spillway.bench.run.Engine.ICEBERG;
import static dev.spillway.bench.run.Engine.PARQUET;
import static dev.spillway.bench.run.Engine.SCAN;

import dev.spillway.bench.changes.ColdRead;
import dev.spillway.bench.changes.HistoryGrowth;
import dev.spillway.bench.changes.Pipeline;
import dev.spillway.bench.changes.RecommendedTables;
import dev.spillway.bench.changes.ScenarioGrowth;
import dev.spillway.bench.changes.ScenarioRace;
import dev.spillway.bench.changes.Scenarios;
import dev.spillway.bench.changes.TableGrowth;
import dev.spillway.bench.data.Input;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Workload;
import dev.spillway.bench.scan.Queries;
import dev.spillway.bench.scan.Query;
import dev.spillway.bench.scan.ScanRace;
import dev.spillway.bench.views.Change;
import dev.spillway.bench.views.RefreshGrowth;
import dev.spillway.bench.views.RefreshRace;
import dev.spillway.bench.write.Insert;
import dev.spillway.bench.write.SinkOnly;
import dev.spillway.bench.write.SmallHeap;
import dev.spillway.bench.write.WriteGrowth;
import dev.spillway.bench.write.WriteRace;
import java.util.List;

/** Every workload, in the order of the report. */
final class Workloads {
  private static final Input FLAT = Input.flat(4_000_000, 64);
  private static final Insert DYNAMIC =
      Insert.of(Input.flat(2_000_000, 64)).with("primary-key", "id");
  private static final String KEYED = "2,000,000 keys in 4 buckets";
  private static final List<Engine> ALL_PEERS =
      List.of(PARQUET, COMET, ICEBERG, DELTA, DUCKDB, SCAN);
  // Comet leaves a partitioned write to Spark.
  private static final List<Engine> PARTITIONING = List.of(PARQUET, ICEBERG, DELTA, DUCKDB, SCAN);
  private static final List<Engine> BOUNDS = List.of(DUCKDB, SCAN);
  private static final List<Engine> NO_PEERS = List.of();

  private Workloads() {}

  static List<Workload> all() {
    Insert fanout = Insert.of(FLAT).partitionedBy("p");
    return List.of(
        new WriteRace("flat", Insert.of(FLAT), ALL_PEERS, 2),
        new WriteRace("fanout", fanout, PARTITIONING, 2.5),
        new WriteRace("nested", nested(1_310_720, "16mb"), BOUNDS, 4),
        new WriteRace("small-buffer", nested(131_072, "1mb"), NO_PEERS, 8),
        new WriteRace("keyed", keyed(4), NO_PEERS, 6),
        new WriteRace(
            "lineitem", Insert.of(Input.lineitem()).partitionedBy("l_shipmonth"), BOUNDS, 4),
        new WriteRace("row-fed", Insert.of(FLAT).throughRows(), NO_PEERS, 1.5),
        new WriteRace("ten-rows", Insert.of(Input.flat(10, 64)), NO_PEERS, 1),
        new WriteRace("wide", Insert.of(Input.wide(20_000, 1_000)), NO_PEERS, 3),
        new WriteRace("dynamic", DYNAMIC, NO_PEERS, 5),
        new ScenarioRace(
            "merge",
            "One MERGE into " + KEYED + ": 5% updated or deleted, 5% inserted",
            Scenarios::merge,
            3),
        new ScenarioRace("upserts", "8 upserts of 5% into " + KEYED, Scenarios::upserts, 4),
        new ScenarioRace(
            "upserts-vectors",
            "The same, with deletion vectors",
            Scenarios::upsertsWithVectors,
            4.5),
        new ScenarioRace(
            "compact", "`sys.compact` of " + KEYED + ", after 4 upserts", Scenarios::compact, 4.5),
        new ScenarioRace(
            "scan-merged",
            "An aggregate over that table, before it is compacted",
            Scenarios::scanMerged,
            2),
        new ScanRace("scan-all", Query.ALL, 3),
        new ScanRace("scan-needle", Query.NEEDLE, 2.5),
        new Queries(),
        new ScenarioRace(
            "diff", "The changes of an overwrite that changes 5% of " + KEYED, Scenarios::diff, 3),
        new ScenarioRace(
            "copy", "2,000,000 rows from one append table into another", Scenarios::copy, 5.5),
        new ScenarioRace(
            "replicate", "A stream applies 8 upserts of 5% to " + KEYED, Scenarios::replicate, 4),
        new ScenarioRace(
            "upserts-lookup",
            "4 upserts of 5% into " + KEYED + ", under `lookup`",
            RecommendedTables::lookupUpserts,
            5),
        new ScenarioRace(
            "compact-partial",
            "`sys.compact` of " + KEYED + " with two records each, under `partial-update`",
            RecommendedTables::compactPartial,
            3),
        new ScenarioRace(
            "compact-sums",
            "The same under `aggregation`, with two sums and a `max`",
            RecommendedTables::compactSums,
            3),
        new ScenarioRace(
            "cross-partition",
            "1,000,000 rows into 3 partitions that the key omits, and an upsert that moves 5%",
            RecommendedTables::crossPartition,
            4),
        new ScenarioRace(
            "sort-compact",
            "`sys.compact` of 2,000,000 append rows, in Z-order of two integers",
            RecommendedTables::sortCompact,
            3),
        new SinkOnly("zstd"),
        new SinkOnly("lz4"),
        new SinkOnly("lzo"),
        new Pipeline(),
        new ColdRead(),
        new RefreshRace("views-recent", Change.RECENT, 4),
        new RefreshRace("views-scattered", Change.SCATTERED, 1.5),
        new RefreshRace("views-bulk", Change.BULK, 0.8),
        new WriteGrowth("growth-rows", spilling(1_000_000, 64), spilling(10_000_000, 64)),
        new WriteGrowth("growth-partitions", spilling(4_000_000, 64), spilling(4_000_000, 640)),
        new TableGrowth(),
        new HistoryGrowth(),
        new RefreshGrowth(),
        new ScenarioGrowth(
            "growth-dynamic", "an upsert into dynamic buckets", Scenarios::dynamicUpsert),
        new ScenarioGrowth("growth-merge", "a MERGE", Scenarios::merge),
        new ScenarioGrowth("growth-compact", "`sys.compact`", Scenarios::compact),
        new ScenarioGrowth(
            "growth-append-changes",
            "the changes of a copy-on-write DELETE",
            Scenarios::appendChanges),
        new ScenarioGrowth(
            "growth-commits",
            "the changes of 200 uncompacted commits",
            Scenarios::uncompactedChanges),
        new ScenarioGrowth(
            "growth-buckets", "a stream over 10,000 partition-buckets", Scenarios::manyBuckets),
        new ScenarioGrowth(
            "growth-lookup", "upserts under `lookup`", RecommendedTables::lookupUpserts),
        new ScenarioGrowth(
            "growth-cross-partition",
            "a load and an upsert that moves keys",
            RecommendedTables::crossPartition),
        new ScenarioGrowth(
            "growth-sort-compact", "a sort compaction", RecommendedTables::sortCompact),
        new SmallHeap("memory-dynamic", DYNAMIC),
        new SmallHeap(
            "memory-partitions", Insert.of(Input.flat(4_000_000, 5_000)).partitionedBy("p")),
        new SmallHeap("memory-keyed", keyed(4)),
        new SmallHeap("memory-buckets", keyed(1_000)));
  }

  /** Where stock thrashes, the ratio is a diagnostic, and is kept out of the chart. */
  static boolean isTypical(String workload) {
    return !workload.equals("small-buffer") && !workload.startsWith("sink-");
  }

  private static Insert nested(long rows, String buffer) {
    return Insert.of(Input.nested(rows))
        .partitionedBy("p")
        .with("bucket", "4")
        .with("bucket-key", "id")
        .with("write-buffer-size", buffer);
  }

  private static Insert keyed(int buckets) {
    return Insert.of(FLAT).with("primary-key", "id").with("bucket", String.valueOf(buckets));
  }

  /** The buffer is small enough to fill at every size, so that memory has reached its plateau. */
  private static Insert spilling(long rows, int partitions) {
    return Insert.of(Input.flat(rows, partitions))
        .partitionedBy("p")
        .with("write-buffer-size", "32mb");
  }
}
