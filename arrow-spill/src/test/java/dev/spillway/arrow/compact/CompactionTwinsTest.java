package dev.spillway.arrow.compact;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.arrow.task.SpillDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Paimon's own code and ours compact the same snapshot, over and over, and must agree. */
class CompactionTwinsTest {
  private static final String VECTORS = "deletion-vectors.enabled=true ";
  private static final String KINDS = "rowkind.field=op ";
  private static final String SUM = "merge-engine=aggregation fields.n.aggregate-function=sum ";
  private static final String LOOKUP = "changelog-producer=lookup ";
  private static final String FULL = "changelog-producer=full-compaction ";
  private static final String DEDUPLICATED =
      " changelog-producer.row-deduplicate=true changelog-producer.row-deduplicate-ignore-fields=n,v,op";

  /** The column's numbers lie in 1970, so only its nulls stay. */
  private static final String EXPIRY = "record-level.time-field=n record-level.expire-time=1d";

  private static final List<String> TABLES =
      List.of(
          KINDS + "metadata.stats-mode.per.level=5:counts file.compression.per.level=4:snappy",
          KINDS + "sequence.field=s,n sequence.field.sort-order=descending",
          KINDS + "data-file.thin-mode=true file-index.bitmap.columns=s",
          KINDS + "merge-engine=partial-update fields.s.sequence-group=n,v",
          KINDS + SUM,
          KINDS + VECTORS,
          VECTORS + "primary-key.nullable=true",
          KINDS + VECTORS + "sequence.field=s deletion-vectors.bitmap64=true",
          KINDS + VECTORS + SUM,
          VECTORS + "merge-engine=partial-update lookup-compact=gentle",
          KINDS + SUM + "force-lookup=true",
          KINDS + "force-lookup=true",
          "merge-engine=first-row",
          KINDS + LOOKUP + "changelog-file.stats-mode=counts",
          KINDS + LOOKUP + VECTORS + "changelog-producer.ignore-update-before=true",
          KINDS + LOOKUP + SUM + "changelog-producer.ignore-delete=true",
          KINDS + LOOKUP + VECTORS + "sequence.field=s" + DEDUPLICATED,
          LOOKUP + "merge-engine=partial-update data-file.thin-mode=true",
          LOOKUP + "merge-engine=first-row",
          KINDS + FULL + DEDUPLICATED,
          KINDS + FULL + SUM,
          KINDS + EXPIRY,
          KINDS + LOOKUP + VECTORS + EXPIRY);
  private static final int SEEDS = Integer.getInteger("spillway.seeds", 2 * TABLES.size());
  private static final List<String> OPS = List.of("+I", "+I", "+U", "+U", "-U", "-D");

  @TempDir Path dir;

  static IntStream seeds() {
    return IntStream.range(0, SEEDS);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void keyedTablesGetPaimonsRecordsLevelsAndVectors(int seed) throws Exception {
    RandomData random = new RandomData(seed);
    // Every other round has many small files, of which some move up without a rewrite.
    boolean rolls = seed / TABLES.size() % 2 == 1;
    String options = TABLES.get(seed % TABLES.size()) + (rolls ? " target-file-size=3kb" : "");
    DataType keyType = random.pick(List.of(DataTypes.INT(), DataTypes.STRING()));
    TestTable home = keyed(keyType, random.type(1), options);
    FileStoreTable table = home.table;

    int compactions = 0;
    for (int step = 0; step < 6; step++) {
      for (int commit = random.below(3); commit >= 0; commit--) {
        int count = step == 0 ? 2500 : random.pick(List.of(1, 30, 400));
        int first = random.pick(List.of(0, 0, 2500));
        Compactions.write(table, rows(table, random, first, count));
      }
      boolean full = step == 0 || step == 5;
      compactions += compareAndCommit(home, table, full, rolls) ? 1 : 0;
    }
    assertThat(compactions).isGreaterThan(2);
  }

  @Test
  void filesOfOtherFormatsAndOlderSchemasAreCast() throws Exception {
    RandomData random = new RandomData(1);
    TestTable home = keyed(DataTypes.INT(), DataTypes.INT(), KINDS + "file.format=avro");
    Compactions.write(home.table, rows(home.table, random, 0, 500));
    home.table.schemaManager().commitChanges(SchemaChange.setOption("file.format", "parquet"));
    Compactions.write(
        home.table.copyWithLatestSchema().copy(Map.of("file.format", "parquet")),
        rows(home.table, random, 0, 500));
    home.table
        .schemaManager()
        .commitChanges(
            SchemaChange.updateColumnType("v", DataTypes.STRING()),
            SchemaChange.renameColumn("n", "a.b"),
            SchemaChange.addColumn("added", DataTypes.DATE()));

    FileStoreTable altered =
        FileStoreTableFactory.create(home.table.fileIO(), home.table.location());
    assertThat(compareAndCommit(home, altered, true, false)).isTrue();
  }

  @Test
  void retractionsFromBeforeIgnoreDeleteAreIgnoredAsByPaimon() throws Exception {
    RandomData random = new RandomData(2);
    TestTable home = keyed(DataTypes.INT(), DataTypes.INT(), KINDS);
    for (int commit = 0; commit < 3; commit++) {
      Compactions.write(home.table, rows(home.table, random, 0, 2000));
    }
    TableSchema schema = home.table.schema();
    Map<String, String> options = new HashMap<>(schema.options());
    options.put("ignore-delete", "true");

    assertThat(compareAndCommit(home, home.table.copy(schema.copy(options)), true, false)).isTrue();
  }

  @Test
  void recordsOfConcurrentWritersWithOneSequenceNumberPutTheRetractionFirst() throws Exception {
    TestTable home = keyed(DataTypes.INT(), DataTypes.INT(), KINDS + "write-only=true");
    List<CommitMessage> messages = new ArrayList<>();
    for (int writer = 0; writer < 2; writer++) {
      try (BatchTableWrite write = home.table.newBatchWriteBuilder().newWrite()) {
        for (int key = 0; key < 10; key++) {
          String op = key % 2 == writer ? "-D" : "+I";
          write.write(GenericRow.of(key, 0L, 0, writer, BinaryString.fromString(op)));
        }
        messages.addAll(write.prepareCommit());
      }
    }
    home.commit(messages);

    compareAndCommit(home, home.table.copy(Map.of("write-only", "false")), true, false);
    assertThat(home.files().get(0).file().rowCount()).isEqualTo(10);
  }

  @ParameterizedTest
  @ValueSource(longs = {Long.MAX_VALUE, 0})
  void moreRunsThanMayBeOpenGoThroughSpillFiles(long memory) throws Exception {
    RandomData random = new RandomData(3);
    TestTable home =
        keyed(
            DataTypes.STRING(),
            DataTypes.STRING(),
            KINDS + SUM + "sort-spill-threshold=3 local-sort.max-num-file-handles=3");
    for (int commit = 0; commit < 14; commit++) {
      Compactions.write(home.table, rows(home.table, random, 0, 1500));
    }
    home.memory.limit = memory;
    AtomicInteger spills = new AtomicInteger();
    SpillDisk counting =
        () -> {
          spills.incrementAndGet();
          return home.newSpillFile();
        };

    CommitMessageImpl ours =
        Compactions.run(home.table, Compactions.columnar(home, counting, () -> {}), true);

    assertThat(spills.get()).isGreaterThanOrEqualTo(memory == 0 ? 13 : 4);
    assertThat(home.spillFiles()).isEmpty();
    assertThat(Compactions.describe(home.table, ours, false))
        .isEqualTo(
            Compactions.describe(home.table, Compactions.byPaimon(home, home.table, true), false));
  }

  @Test
  void aCancelledCompactionStopsAtAnyPointAndLeavesNothing() throws Exception {
    RandomData random = new RandomData(4);
    TestTable home =
        keyed(
            DataTypes.INT(),
            DataTypes.STRING(),
            VECTORS
                + "sort-spill-threshold=2 target-file-size=8kb file-index.bloom-filter.columns=s");
    for (int commit = 0; commit < 4; commit++) {
      Compactions.write(home.table, rows(home.table, random, commit / 3 * 5000, 2500));
    }
    List<Path> before = allFiles(home);
    AtomicInteger checks = new AtomicInteger();
    AtomicLong charged = new AtomicLong();
    Runnable watch =
        () -> {
          checks.incrementAndGet();
          charged.accumulateAndGet(home.memory.used, Math::max);
        };
    UncommittedFiles.delete(
        home.table,
        List.of(
            Compactions.run(
                home.table, Compactions.columnar(home, home::newSpillFile, watch), true)));
    assertThat(checks.get()).isGreaterThan(5);
    assertThat(charged.get()).isPositive();

    for (int allowed = 0; allowed < checks.get(); allowed += 2) {
      AtomicInteger left = new AtomicInteger(allowed);
      Runnable cancel =
          () -> {
            if (left.getAndDecrement() <= 0) {
              throw new CancellationException();
            }
          };
      CompactionContext context = Compactions.columnar(home, home::newSpillFile, cancel);
      assertThatThrownBy(() -> Compactions.run(home.table, context, true))
          .isInstanceOf(CancellationException.class);
      assertThat(allFiles(home)).isEqualTo(before);
      assertThat(home.memory.used).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void bucketedAppendTablesKeepTheirRowOrder(int seed) throws Exception {
    RandomData random = new RandomData(seed);
    TestTable home =
        new TestTable(
            dir,
            Schema.newBuilder()
                .column("k", DataTypes.INT())
                .column("a", random.type(2))
                .column("b", random.type(1))
                .options(Map.of("bucket", "1", "bucket-key", "k", "compaction.min.file-num", "3"))
                .build());
    for (boolean full : List.of(false, true)) {
      for (int commit = 0; commit < 3; commit++) {
        Compactions.write(home.table, random.rows(home.table.rowType(), 1 + random.below(1500)));
      }
      assertThat(compareAndCommit(home, home.table, full, false)).isTrue();
    }
  }

  @Test
  void aMinorCompactionOfAnAppendBucketDoesNotTakeItsOwnOutput() throws Exception {
    TestTable home =
        new TestTable(
            dir,
            Schema.newBuilder()
                .column("k", DataTypes.INT())
                .options(Map.of("bucket", "1", "bucket-key", "k", "compaction.min.file-num", "3"))
                .build());
    for (int commit = 0; commit < 7; commit++) {
      Compactions.write(home.table, List.of(GenericRow.of(commit)));
    }
    Map<String, List<String>> rows = home.rows();

    CompactionContext context = Compactions.columnar(home, home::newSpillFile, () -> {});
    try (BucketCompactor compactor = new BucketCompactor(home.table, "test", false, context)) {
      home.commit(List.of(compactor.compact(BinaryRow.EMPTY_ROW, 0, false)));
    }

    assertThat(home.files()).hasSize(5);
    assertThat(home.rows()).isEqualTo(rows);
  }

  @Test
  void everyReasonToLeaveATableToPaimonIsListed() throws Exception {
    TestTable home =
        keyed(
            DataTypes.INT(),
            DataTypes.INT(),
            "changelog-producer=lookup changelog-file.format=orc lookup.remote-file.enabled=true"
                + " file.format.per.level=0:avro");

    assertThat(CompactionSupport.reasons(home.table))
        .extracting(Refusal::detail)
        .satisfiesExactly(
            detail -> assertThat(detail).contains("avro"),
            detail -> assertThat(detail).contains("changelog-file.format"),
            detail -> assertThat(detail).contains("lookup.remote-file.enabled"));
  }

  /** Tells whether there was anything to compact. */
  private static boolean compareAndCommit(
      TestTable home, FileStoreTable table, boolean full, boolean rolls) throws Exception {
    CommitMessageImpl paimons = Compactions.byPaimon(home, table, full);
    CommitMessageImpl ours = Compactions.inColumns(home, table, full);
    assertThat(Compactions.describe(table, ours, rolls))
        .isEqualTo(Compactions.describe(table, paimons, rolls));
    try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
      commit.commit(List.of(ours));
    }
    return !ours.isEmpty();
  }

  private TestTable keyed(DataType key, DataType value, String options) throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("k", key)
            .column("n", DataTypes.BIGINT())
            .column("s", DataTypes.INT())
            .column("v", value.nullable())
            .column("op", DataTypes.STRING())
            .primaryKey("k")
            .option("bucket", "1")
            .option("num-levels", "6")
            .option("num-sorted-run.compaction-trigger", "3");
    for (String option : options.strip().split(" +", -1)) {
      schema.option(option.split("=", 2)[0], option.split("=", 2)[1]);
    }
    return new TestTable(dir, schema.build());
  }

  private static List<GenericRow> rows(
      FileStoreTable table, RandomData random, int firstKey, int count) {
    boolean retracts = table.options().containsKey("rowkind.field");
    boolean textKeys = table.rowType().getTypeAt(0).is(DataTypeRoot.VARCHAR);
    List<GenericRow> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int key = firstKey + random.below(firstKey == 0 ? 3000 : 1000);
      rows.add(
          GenericRow.of(
              textKeys ? BinaryString.fromString("customer-%04d".formatted(key)) : key,
              random.below(5) == 0 ? null : (long) random.below(100),
              random.below(20),
              random.value(table.rowType().getTypeAt(3)),
              BinaryString.fromString(retracts ? random.pick(OPS) : "+I")));
    }
    if (table.options().containsKey("primary-key.nullable")) {
      rows.get(0).setField(0, null);
    }
    return rows;
  }

  private static List<Path> allFiles(TestTable home) throws IOException {
    try (Stream<Path> all = Files.walk(home.spillDir.getParent())) {
      return all.filter(Files::isRegularFile).sorted().toList();
    }
  }
}
