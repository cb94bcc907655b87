package dev.spillway.spark.sink;

import static dev.spillway.spark.input.ColumnNames.column;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.xxhash64;

import dev.spillway.arrow.route.InputLayout;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceRecord.Overtaken;
import dev.spillway.spark.input.TableInput;
import dev.spillway.spark.shim.SinkPlans;
import dev.spillway.spark.sink.EventFiles.Chain;
import dev.spillway.spark.sink.EventFiles.KeyHash;
import dev.spillway.spark.sink.EventFiles.Part;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowKind;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.CollectionAccumulator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes one batch of the user's own events lose to the newer ones that the table has taken. */
final class LateEvents {
  private static final Logger LOG = LoggerFactory.getLogger(LateEvents.class);
  private static final String[] HASH = {"_spillway_key_high", "_spillway_key_low"};
  private static final String INDEX = "index";
  private static final String HIGHEST = "highest";

  /** How many of the batch's keys the driver holds at once, when a rival has committed. */
  private static final int KEYS_AT_ONCE = 200_000;

  private final FileStoreTable table;
  private final EventFiles files;
  private final String folder = EventFiles.newFolder();
  private final String id;
  private final boolean overwrites;
  private final Chain earlier;
  private final CollectionAccumulator<Part> parts = new CollectionAccumulator<>();

  LateEvents(FileStoreTable table, TableInput input, SourceRecord record, boolean overwrites) {
    this.table = table;
    this.files = EventFiles.of(table);
    // The streams of a wide table have versions of their own for the same keys.
    this.id =
        table.coreOptions().mergeEngine() == CoreOptions.MergeEngine.PARTIAL_UPDATE
            ? "events " + input.named().stream().map(DataField::id).toList()
            : "events";
    this.overwrites = overwrites;
    this.earlier = chainIn(record);
  }

  /** Runs a write of those rows that nothing outdates. They end in their kind and order. */
  void withoutOutdated(Dataset<Row> rows, Consumer<Dataset<Row>> write) {
    rows.sparkSession().sparkContext().register(parts);
    Dataset<Row> counting =
        table.coreOptions().ignoreDelete()
            ? rows.where(
                column(InputLayout.KIND)
                    .isin(RowKind.INSERT.toByteValue(), RowKind.UPDATE_AFTER.toByteValue()))
            : rows;
    Dataset<Row> hashed = counting.withColumn(HASH[0], hash(0)).withColumn(HASH[1], hash(1));
    SinkPlans.mapPartitions(
        hashed, filter(files, earlier, folder, parts), kept -> write.accept(kept.drop(HASH)));
  }

  /**
   * The table's entry for its events, once this batch follows that record.
   *
   * @throws Overtaken if a rival has meanwhile committed a newer event for one of the batch's keys
   */
  Feeder after(SourceRecord now) {
    try {
      Chain chain = chainIn(now);
      List<Part> written = parts.value();
      for (Part part : written) {
        if (!chain.equals(earlier) && chain.highest() > part.lowest()) {
          checkNotOutdated(part, chain);
        }
      }
      chain = written.isEmpty() ? chain : files.append(chain, folder, written);
      return new Feeder(
          id, List.of(), Map.of(INDEX, chain.index(), HIGHEST, Long.toString(chain.highest())));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot record the versions of events in " + files.root(), e);
    }
  }

  /** Failing here would fail a batch that is in the table. The next one tries again. */
  void forgetOlderThan(Duration retention) {
    try {
      files.deleteBefore(Instant.now().minus(retention));
    } catch (IOException e) {
      LOG.warn("Could not delete the old versions of events in {}", files.root(), e);
    }
  }

  private void checkNotOutdated(Part part, Chain chain) throws IOException {
    Map<KeyHash, Long> ours = new HashMap<>();
    Runnable compare =
        () -> {
          try {
            files.readAbove(
                part.lowest(),
                chain,
                earlier,
                (key, order) -> {
                  if (order > ours.getOrDefault(key, Long.MAX_VALUE)) {
                    throw new Overtaken(table.fullName());
                  }
                });
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
          ours.clear();
        };
    files.read(
        part.name(),
        (key, order) -> {
          ours.merge(key, order, Math::min);
          if (ours.size() == KEYS_AT_ONCE) {
            compare.run();
          }
        });
    compare.run();
  }

  private Chain chainIn(SourceRecord record) {
    return record
        .feeder(id)
        .filter(unused -> !overwrites)
        .map(Feeder::properties)
        .map(it -> new Chain(it.getOrDefault(INDEX, ""), Long.parseLong(it.get(HIGHEST))))
        .orElse(Chain.NONE);
  }

  /** The hash skips a null, so it could not tell which column had one. */
  private Column hash(int seed) {
    Stream<Column> key =
        table.primaryKeys().stream()
            .flatMap(name -> Stream.of(column(name).isNull(), column(name)));
    return xxhash64(Stream.concat(Stream.of(lit(seed)), key).toArray(Column[]::new));
  }

  private static FlatMapFunction<Iterator<InternalRow>, InternalRow> filter(
      EventFiles files, Chain earlier, String folder, CollectionAccumulator<Part> parts) {
    return events -> new EventFilter(events, files, earlier, folder, parts::add);
  }
}
