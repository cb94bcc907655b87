package dev.spillway.changelog.cache;

import static dev.spillway.changelog.HistoryTable.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.Change;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.utils.FileIOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The cache is bounded, is released, and never changes a result. */
class LookupStateTest {
  private static final int LARGE = 400_000;
  private static final String LATEST = "scan.mode=latest ";
  private static final String ON_DISK = "lookup.cache-max-memory-size=256kb ";
  private static final LookupCache.Usage EMPTY = new LookupCache.Usage(0, 0, 0, 0);

  @TempDir Path directory;
  private HistoryTable table;
  private int keys;
  private long version;
  private final Map<Integer, Long> updated = new HashMap<>();

  /** Loads the even keys below {@code 2 * count}, each with its own number as the value. */
  private void load(int count, String options) throws Exception {
    keys = count;
    table = new HistoryTable(directory, options);
    table.write(
        IntStream.range(0, count).mapToObj(i -> put(2 * i, 2 * i)).toArray(GenericRow[]::new));
  }

  /** Upserts keys of a range, present or not, and returns the changes that this must give. */
  private List<String> upsert(int from, int to) throws Exception {
    version--;
    int[] chosen = new Random(version).ints(200, from, to).distinct().toArray();
    List<String> expected = new ArrayList<>();
    for (int key : chosen) {
      Long old = updated.put(key, version);
      if (old == null && key % 2 == 1) {
        expected.add("+I(" + key + "," + version + ")");
      } else {
        expected.add("-U(" + key + "," + (old == null ? key : old) + ")");
        expected.add("+U(" + key + "," + version + ")");
      }
    }
    table.write(
        Arrays.stream(chosen).mapToObj(key -> put(key, version)).toArray(GenericRow[]::new));
    return expected;
  }

  private void checkScatteredCommit(TestStream stream) throws Exception {
    List<String> expected = upsert(0, 2 * keys);
    assertThat(stream.brief()).containsExactlyInAnyOrderElementsOf(expected);
  }

  private List<Path> cacheFiles() throws IOException {
    try (Stream<Path> files = Files.list(table.local)) {
      return files.filter(file -> file.toString().endsWith(".blocks")).toList();
    }
  }

  @Test
  void aBucketLargerThanMemoryIsReadOnceAndThenLookedUpOnDisk() throws Exception {
    load(LARGE, "write-only=true");
    TestStream stream = new TestStream(table, LATEST + ON_DISK);
    checkScatteredCommit(stream);
    assertThat(stream.total(ReadMetrics::misses)).isEqualTo(1);
    assertThat(stream.total(ReadMetrics::historicalBytes)).isPositive();

    checkScatteredCommit(stream);
    assertThat(stream.total(ReadMetrics::hits)).isEqualTo(2);
    assertThat(stream.total(ReadMetrics::historicalBytes)).isZero();
    assertThat(stream.cache.usage().memoryBytes()).isLessThanOrEqualTo(256 << 10);
    long onDisk = cacheFiles().stream().mapToLong(file -> file.toFile().length()).sum();
    assertThat(stream.cache.usage().diskBytes()).isEqualTo(onDisk).isGreaterThan(256 << 10);

    stream.cache.release(stream.id);
    assertThat(stream.cache.usage()).isEqualTo(EMPTY);
    assertThat(cacheFiles()).isEmpty();
  }

  @Test
  void aFileThatIsNotNeededLaterIsScannedOnceForAllCommits() throws Exception {
    load(LARGE, "write-only=true");
    long fileSize = table.paimon().store().newScan().plan().files().get(0).file().fileSize();
    String noRoomForTheFile = "lookup.cache-max-memory-size=256kb lookup.cache-max-disk-size=0";
    TestStream stream = new TestStream(table, LATEST + noRoomForTheFile);
    List<String> expected = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      expected.addAll(upsert(0, i % 2 == 0 ? 2 * keys : 1000));
    }

    stream.endAtLatest();

    assertThat(stream.brief()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(stream.total(ReadMetrics::historicalBytes)).isBetween(fileSize / 2, fileSize);
    assertThat(stream.cache.usage()).isEqualTo(EMPTY);
    assertThat(TestStream.batch(table, "startingVersion=2"))
        .extracting(Change::brief)
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aNarrowChangeReadsOnlyItsPagesUntilThatAddsUp() throws Exception {
    load(LARGE, "write-only=true");
    long fileSize = table.paimon().store().newScan().plan().files().get(0).file().fileSize();
    TestStream stream = new TestStream(table, LATEST);
    List<Long> bytesRead = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      List<String> expected = upsert(LARGE + 5000 * i, LARGE + 5000 * i + 1000);
      assertThat(stream.brief()).containsExactlyInAnyOrderElementsOf(expected);
      bytesRead.add(stream.total(ReadMetrics::historicalBytes));
    }
    assertThat(bytesRead.subList(0, 2)).allMatch(bytes -> bytes > 0 && bytes < fileSize / 8);
    assertThat(bytesRead.subList(2, 4)).containsExactly(fileSize, 0L);
  }

  @ParameterizedTest
  @CsvSource({
    "1024, 300000, 0",
    "1024, 20000, 400000",
    "1024, 2000, 2000",
    "1024, 0, 0",
    "1, 9000000, 0"
  })
  void everyBoundHoldsAndLeavesTheChangesAlone(int states, long memory, long disk)
      throws Exception {
    load(40_000, "bucket=4");
    TestStream stream =
        new TestStream(
            table,
            LATEST
                + "changelog-on-read.lookup-state.max-size=%d lookup.cache-max-memory-size=%d lookup.cache-max-disk-size=%d"
                    .formatted(states, memory, disk));
    long evictions = 0;
    for (int i = 0; i < 3; i++) {
      checkScatteredCommit(stream);
      evictions += stream.total(ReadMetrics::evictions);
      LookupCache.Usage usage = stream.cache.usage();
      assertThat(usage.states()).isLessThanOrEqualTo(states);
      assertThat(usage.memoryBytes()).isLessThanOrEqualTo(memory);
      assertThat(cacheFiles().stream().mapToLong(file -> file.toFile().length()).sum())
          .isEqualTo(usage.diskBytes())
          .isLessThanOrEqualTo(disk);
    }
    assertThat(stream.total(ReadMetrics::misses)).as("the bound is tight").isPositive();
    assertThat(evictions > 0).isEqualTo(memory >= 2_000);
  }

  @Test
  void aCacheThatIsTooSmallStillServesSomeBuckets() throws Exception {
    load(40_000, "bucket=4 write-only=true");
    TestStream stream =
        new TestStream(
            table, LATEST + "lookup.cache-max-memory-size=64kb lookup.cache-max-disk-size=400kb");
    checkScatteredCommit(stream);
    assertThat(stream.total(ReadMetrics::evictions)).isPositive();
    long coldBytes = stream.total(ReadMetrics::historicalBytes);
    checkScatteredCommit(stream);
    assertThat(stream.total(ReadMetrics::historicalBytes)).isBetween(1L, coldBytes * 4 / 5);
  }

  @Test
  void stateFollowsTheLiveFilesThroughManyCompactions() throws Exception {
    load(2_000, "snapshot.num-retained.min=5 snapshot.num-retained.max=5");
    TestStream stream = new TestStream(table, LATEST + "lookup.cache-max-memory-size=32kb");
    long hits = 0;
    long evictions = 0;
    for (int i = 0; i < 40; i++) {
      checkScatteredCommit(stream);
      hits += stream.total(ReadMetrics::hits);
      evictions += stream.total(ReadMetrics::evictions);
      int live = table.paimon().store().newScan().plan().files().size();
      assertThat(stream.cache.usage().files()).isLessThanOrEqualTo(live);
      assertThat(cacheFiles()).hasSizeLessThanOrEqualTo(live);
    }
    assertThat(hits).isPositive();
    assertThat(evictions).as("dead files leave without pressure").isZero();
  }

  @Test
  void aDamagedCacheFileFailsOneAttemptAndAMissingOneNone() throws Exception {
    load(40_000, "write-only=true");
    TestStream stream = new TestStream(table, LATEST + ON_DISK);
    checkScatteredCommit(stream);
    Path file = cacheFiles().get(0);
    byte[] bytes = Files.readAllBytes(file);
    for (int i = 100; i < bytes.length; i += 100) {
      bytes[i] ^= 1;
    }
    Files.write(file, bytes);

    List<String> expected = upsert(0, 2 * keys);
    assertThatThrownBy(stream::drain).hasMessageContaining("checksum");
    assertThat(stream.brief()).containsExactlyInAnyOrderElementsOf(expected);

    Files.delete(cacheFiles().get(0));
    checkScatteredCommit(stream);
  }

  @Test
  void anUnusableLocalDirectoryOnlyCostsTime() throws Exception {
    load(40_000, "write-only=true");
    TestStream stream = new TestStream(table, LATEST + ON_DISK);
    List<String> expected = upsert(0, 2 * keys);
    FileIOUtils.deleteDirectory(table.local.toFile());
    assertThat(stream.brief()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(stream.cache.usage().diskBytes()).isZero();
  }

  @Test
  void aMissingDataFileIsAnError() throws Exception {
    load(10, "write-only=true");
    TestStream stream = new TestStream(table, LATEST);
    String name = table.paimon().store().newScan().plan().files().get(0).fileName();
    upsert(0, 20);
    Files.delete(Path.of(table.paimon().location().toUri().getPath(), "p=0", "bucket-0", name));
    assertThatThrownBy(stream::drain).hasMessageContaining("a data file is gone");
  }

  @Test
  void concurrentQueriesShareOneSmallCache() throws Exception {
    load(20_000, "bucket=3");
    List<String> expected = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      expected.addAll(upsert(0, 2 * keys));
    }
    LookupCache cache = new LookupCache();
    Callable<List<String>> query =
        () -> {
          TestStream stream =
              new TestStream(
                  table,
                  "scan.snapshot-id=2 read.stream.maxFilesPerTrigger=1 lookup.cache-max-memory-size=32kb"
                      + " lookup.cache-max-disk-size=200kb changelog-on-read.lookup-state.max-size=2",
                  cache);
          List<String> changes = stream.brief();
          cache.release(stream.id);
          return changes.stream().sorted().toList();
        };
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try {
      for (Future<List<String>> changes : threads.invokeAll(Collections.nCopies(6, query))) {
        assertThat(changes.get()).isEqualTo(expected.stream().sorted().toList());
      }
    } finally {
      threads.shutdown();
    }
    assertThat(cache.usage()).isEqualTo(EMPTY);
    assertThat(cacheFiles()).isEmpty();
  }

  @Test
  @Timeout(120)
  void idleStateExpiresByItself() throws Exception {
    load(40_000, "write-only=true");
    TestStream stream = new TestStream(table, LATEST + ON_DISK);
    checkScatteredCommit(stream);
    assertThat(cacheFiles()).isNotEmpty();

    stream.restart(ON_DISK + "lookup.cache-file-retention=10ms");
    checkScatteredCommit(stream);
    while (!stream.cache.usage().equals(EMPTY)) {
      Thread.sleep(5);
    }
    assertThat(cacheFiles()).isEmpty();
  }
}
