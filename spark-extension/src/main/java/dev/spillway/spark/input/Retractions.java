package dev.spillway.spark.input;

import dev.spillway.arrow.support.TableSupport;
import dev.spillway.spark.settings.Settings;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.mergetree.compact.PartialUpdateMergeFunction;
import org.apache.paimon.mergetree.compact.aggregate.AggregateMergeFunction;
import org.apache.paimon.mergetree.compact.aggregate.FieldAggregator;
import org.apache.paimon.mergetree.compact.aggregate.factory.FieldAggregatorFactory;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.spark.sql.SparkSession;

/**
 * Checks that a table can take deletes and before-images. Paimon stores one without complaint, and
 * then fails each read and compaction that meets it.
 */
final class Retractions {
  private static final String IGNORE =
      "set 'ignore-delete'='true' on the table to skip deletes and before-images";

  private Retractions() {}

  static void check(ChangeInput input, FileStoreTable table) {
    String column = input.spelling().column;
    Optional<Doubt> obstacle = obstacleIn(table, column);
    if (obstacle.isPresent()) {
      throw InputErrors.cannotApply(
          column, table.fullName(), obstacle.get().cause(), obstacle.get().remedy());
    }
  }

  static Optional<Doubt> obstacleIn(FileStoreTable table, String column) {
    CoreOptions options = table.coreOptions();
    if (table.primaryKeys().isEmpty()) {
      return because(
          "the table has no primary key, so an update or a delete has no row to act on",
          "Write to a primary-key table. To keep a log of the changes, select '%s' under the name of a column that the table has."
              .formatted(column));
    }
    if (options.rowkindField().isPresent()) {
      return because(
          "its 'rowkind.field' takes each row's kind from the column '%s' instead"
              .formatted(options.rowkindField().get()),
          "Write to a table without that option, or fill that column with +I, -U, +U and -D and drop '%s'."
              .formatted(column));
    }
    if (table.bucketMode() == BucketMode.KEY_DYNAMIC && !movesKeysInColumns(table)) {
      // Its task that finds no stored key loads rows in bulk, and takes them all for inserts.
      return because(
          "its primary key lacks a partition column, and Paimon's writer for such a table can store a delete as an insert",
          "Write to a table whose primary key includes its partition columns. A row that changes partition then moves by its before-image.");
    }
    if (options.ignoreDelete()) {
      return Optional.empty();
    }
    return switch (options.mergeEngine()) {
      case DEDUPLICATE -> Optional.empty();
      case FIRST_ROW ->
          because(
              "the first-row engine cannot take a row back",
              "Use another merge engine, or " + IGNORE + ".");
      case AGGREGATE -> irreversibleFunction(table, table.rowType().getFieldNames());
      case PARTIAL_UPDATE -> partialUpdate(table);
    };
  }

  private static boolean movesKeysInColumns(FileStoreTable table) {
    return table.coreOptions().mergeEngine() == CoreOptions.MergeEngine.DEDUPLICATE
        && Settings.of(SparkSession.active()).write()
        && TableSupport.reasons(table, false).isEmpty();
  }

  static String functionOf(FileStoreTable table, String column) {
    CoreOptions options = table.coreOptions();
    return AggregateMergeFunction.getAggFuncName(
        column, options, table.primaryKeys(), options.sequenceField());
  }

  /** The columns that order each of the table's sequence groups. */
  static List<List<String>> sequenceGroups(FileStoreTable table) {
    return table.options().keySet().stream()
        .filter(PartialUpdateMergeFunction::isSequenceGroupOption)
        .map(key -> key.substring(key.indexOf('.') + 1, key.lastIndexOf('.')))
        .map(fields -> List.of(fields.split(",", -1)))
        .toList();
  }

  private static Optional<Doubt> partialUpdate(FileStoreTable table) {
    List<String> grouped =
        table.options().entrySet().stream()
            .filter(option -> PartialUpdateMergeFunction.isSequenceGroupOption(option.getKey()))
            .flatMap(
                option ->
                    PartialUpdateMergeFunction.sequenceGroupProtectedFields(option.getValue())
                        .stream())
            .toList();
    boolean removesRows =
        table
            .coreOptions()
            .toConfiguration()
            .get(CoreOptions.PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE);
    if (grouped.isEmpty() && !removesRows) {
      return because(
          "its partial-update engine has no rule for a delete",
          "Put each stream's columns in a sequence group ('fields.<version column>.sequence-group'), set 'partial-update.remove-record-on-delete'='true' to delete the whole row, or "
              + IGNORE
              + ".");
    }
    return irreversibleFunction(table, grouped);
  }

  private static Optional<Doubt> irreversibleFunction(FileStoreTable table, List<String> columns) {
    CoreOptions options = table.coreOptions();
    for (String name : columns) {
      DataField field = table.rowType().getField(name);
      String function = functionOf(table, name);
      if (!retracts(FieldAggregatorFactory.create(field.type(), name, function, options))) {
        return because(
            "the function '%s' of its column '%s' cannot take a value back"
                .formatted(function, name),
            "Use one that can, such as 'sum', or set 'fields.%s.ignore-retract'='true' on the table to let old values count."
                .formatted(name));
      }
    }
    return Optional.empty();
  }

  /**
   * Asked of the class, since users can add functions of their own. The inherited method throws.
   */
  private static boolean retracts(FieldAggregator function) {
    try {
      return function
              .getClass()
              .getMethod("retract", Object.class, Object.class)
              .getDeclaringClass()
          != FieldAggregator.class;
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Optional<Doubt> because(String cause, String remedy) {
    return Optional.of(new Doubt(cause, remedy));
  }
}
