package dev.spillway.changelog.plan;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.operation.BucketSelectConverter;
import org.apache.paimon.predicate.CompoundPredicate;
import org.apache.paimon.predicate.LeafPredicate;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;
import org.apache.paimon.utils.TriFilter;
import org.jspecify.annotations.Nullable;

/**
 * Prunes by partition, bucket and key range. It drops whole steps only, so the changes that remain
 * are exact, but they may include keys that the filter would reject.
 */
public final class SplitFilter {
  public static final SplitFilter ALL = new SplitFilter(null, null, RowType.of(), null);

  private static final int REPLACEMENT = 0xFFFD;

  private final @Nullable Predicate partitions;
  private final @Nullable Predicate keys;
  private final RowType keyType;
  private final @Nullable TriFilter<BinaryRow, Integer, Integer> buckets;

  private SplitFilter(
      @Nullable Predicate partitions,
      @Nullable Predicate keys,
      RowType keyType,
      @Nullable TriFilter<BinaryRow, Integer, Integer> buckets) {
    this.partitions = partitions;
    this.keys = keys;
    this.keyType = keyType;
    this.buckets = buckets;
  }

  /**
   * The key and partition columns, except those of types that an engine may compare otherwise than
   * Paimon.
   */
  public static Set<String> prunableColumns(SourceTable table) {
    TableSchema schema = table.schema();
    Set<DataTypeRoot> excluded =
        EnumSet.of(DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE, DataTypeRoot.CHAR);
    return schema.fields().stream()
        .filter(
            field ->
                schema.primaryKeys().contains(field.name())
                    || schema.partitionKeys().contains(field.name()))
        .filter(field -> !excluded.contains(field.type().getTypeRoot()))
        .map(DataField::name)
        .collect(Collectors.toSet());
  }

  /** A filter from conjuncts over the table's row type. */
  public static SplitFilter of(SourceTable table, List<Predicate> given) {
    List<Predicate> conjuncts = given.stream().filter(SplitFilter::hasExactLiterals).toList();
    if (conjuncts.isEmpty()) {
      return ALL;
    }
    TableSchema schema = table.schema();
    Predicate all = PredicateBuilder.and(conjuncts);
    BucketSelectConverter bucketSelection =
        new BucketSelectConverter(
            table.paimon().bucketMode(),
            table.paimon().coreOptions().bucketFunctionType(),
            schema.logicalRowType(),
            schema.logicalPartitionType(),
            schema.logicalBucketKeyType());
    return new SplitFilter(
        over(schema, schema.partitionKeys(), all),
        over(schema, schema.trimmedPrimaryKeys(), all),
        schema.logicalTrimmedPrimaryKeysType(),
        bucketSelection.convert(all).orElse(null));
  }

  Optional<Predicate> partitionPredicate() {
    return Optional.ofNullable(partitions);
  }

  boolean keepsPartition(BinaryRow partition) {
    return partitions == null || partitions.test(partition);
  }

  /** Valid only for a file that was bucketed as the table is now. */
  boolean mayMatchBucket(BucketFile file) {
    BucketId id = file.bucket();
    return buckets == null || buckets.test(id.partition(), id.bucket(), file.totalBuckets());
  }

  boolean mayMatchKeys(BucketFile file) {
    SimpleStats stats = file.meta().keyStats();
    return keys == null
        || stats.minValues().getFieldCount() != keyType.getFieldCount()
        || !areExact(stats.minValues())
        || !areExact(stats.maxValues())
        || keys.test(
            file.meta().rowCount(), stats.minValues(), stats.maxValues(), stats.nullCounts());
  }

  private boolean areExact(BinaryRow bounds) {
    return IntStream.range(0, keyType.getFieldCount())
        .allMatch(i -> isExact(InternalRowUtils.get(bounds, i, keyType.getTypeAt(i))));
  }

  /** Literals and statistics pass through Java strings, which replace bytes that are not UTF-8. */
  private static boolean isExact(@Nullable Object value) {
    return !(value instanceof BinaryString text) || text.toString().indexOf(REPLACEMENT) < 0;
  }

  private static boolean hasExactLiterals(Predicate predicate) {
    if (predicate instanceof CompoundPredicate compound) {
      return compound.children().stream().allMatch(SplitFilter::hasExactLiterals);
    }
    return predicate instanceof LeafPredicate leaf
        && leaf.literals().stream().allMatch(SplitFilter::isExact);
  }

  private static @Nullable Predicate over(TableSchema schema, List<String> columns, Predicate all) {
    List<Predicate> picked =
        PredicateBuilder.pickTransformFieldMapping(
            PredicateBuilder.splitAnd(all), schema.fieldNames(), columns);
    return picked.isEmpty() ? null : PredicateBuilder.and(picked);
  }
}
