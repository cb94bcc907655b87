package dev.spillway.changelog.schema;

import dev.spillway.changelog.ChangeOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;

/** The options that decide how a key's records merge, and so what row a reader sees. */
final class MergeOptions {
  private static final String FIELDS = "fields.";
  private static final String SEQUENCE_GROUP = ".sequence-group";
  private static final List<String> FLAGS =
      List.of(
          "row-tracking.enabled",
          "sequence.snapshot-ordering",
          "aggregation.remove-record-on-delete",
          "partial-update.remove-record-on-delete");
  private static final List<String> STORAGE_SUFFIXES =
      List.of("stats-mode", "default-value", "map.");

  private MergeOptions() {}

  /**
   * An option under which the two schemas merge differently. Columns are matched by field id, and
   * the options of a column that only one schema has are left out.
   */
  static Optional<String> difference(TableSchema first, TableSchema second) {
    Map<Integer, String> sharedNames = new HashMap<>();
    second.fields().forEach(field -> sharedNames.put(field.id(), field.name()));
    sharedNames.keySet().retainAll(first.idToFieldMap().keySet());
    Map<String, Object> firstRules = rules(first, sharedNames);
    Map<String, Object> secondRules = rules(second, sharedNames);
    return Stream.concat(firstRules.keySet().stream(), secondRules.keySet().stream())
        .filter(option -> !Objects.equals(firstRules.get(option), secondRules.get(option)))
        .findFirst();
  }

  /** Whether the column's values decide in which order a key's records apply. */
  static boolean ordersRecords(String column, TableSchema schema) {
    return new CoreOptions(schema.options()).sequenceField().contains(column)
        || schema.options().keySet().stream()
            .filter(key -> key.startsWith(FIELDS) && key.endsWith(SEQUENCE_GROUP))
            .anyMatch(key -> groupOrder(key).contains(column));
  }

  /** The columns in an option's name {@code fields.a,b.sequence-group}. */
  private static List<String> groupOrder(String key) {
    return split(key.substring(FIELDS.length(), key.length() - SEQUENCE_GROUP.length()));
  }

  private static Map<String, Object> rules(TableSchema schema, Map<Integer, String> sharedNames) {
    Map<String, String> currentNames = new HashMap<>();
    for (DataField field : schema.fields()) {
      if (sharedNames.containsKey(field.id())) {
        currentNames.put(field.name(), sharedNames.get(field.id()));
      }
    }
    CoreOptions core = new CoreOptions(schema.options());
    ChangeOptions options = new ChangeOptions(schema.options());
    Map<String, Object> rules = new TreeMap<>();
    rules.put("primary-key", renamed(schema.primaryKeys(), currentNames));
    rules.put("partition", renamed(schema.partitionKeys(), currentNames));
    rules.put("merge-engine", core.mergeEngine());
    rules.put("ignore-delete", core.ignoreDelete());
    rules.put("sequence.field", renamed(core.sequenceField(), currentNames));
    rules.put("sequence.field.sort-order", core.sequenceFieldSortOrderIsAscending());
    rules.put(
        "deletion-vectors.merge-on-read",
        !schema.primaryKeys().isEmpty()
            && core.deletionVectorsEnabled()
            && core.deletionVectorsMergeOnRead());
    FLAGS.forEach(flag -> rules.put(flag, options.flag(flag)));
    String defaultFunction = "fields.default-aggregate-function";
    rules.put(defaultFunction, options.word(defaultFunction, ""));
    String removeOnGroup = "partial-update.remove-record-on-sequence-group";
    rules.put(removeOnGroup, shared(split(options.text(removeOnGroup).orElse("")), currentNames));
    schema.options().forEach((key, value) -> addColumnRule(rules, key, value, currentNames));
    return rules;
  }

  private static void addColumnRule(
      Map<String, Object> rules, String key, String value, Map<String, String> currentNames) {
    if (!key.startsWith(FIELDS)) {
      return;
    }
    String rest = key.substring(FIELDS.length());
    if (rest.endsWith(SEQUENCE_GROUP)) {
      List<String> ordering = groupOrder(key);
      Set<String> members = shared(split(value), currentNames);
      if (!members.isEmpty() || !shared(ordering, currentNames).isEmpty()) {
        List<String> names = renamed(ordering, currentNames);
        rules.put(FIELDS + String.join(",", names) + SEQUENCE_GROUP, members);
      }
      return;
    }
    for (int dot = rest.indexOf('.'); dot >= 0; dot = rest.indexOf('.', dot + 1)) {
      String column = currentNames.get(rest.substring(0, dot));
      String suffix = rest.substring(dot + 1);
      if (column != null && STORAGE_SUFFIXES.stream().noneMatch(suffix::startsWith)) {
        rules.put(FIELDS + column + "." + suffix, value);
      }
    }
  }

  private static List<String> renamed(List<String> columns, Map<String, String> currentNames) {
    return columns.stream().map(column -> currentNames.getOrDefault(column, column)).toList();
  }

  private static List<String> split(String columns) {
    return List.of(columns.split(",", -1));
  }

  private static Set<String> shared(List<String> columns, Map<String, String> currentNames) {
    return columns.stream()
        .map(column -> currentNames.get(column.strip()))
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }
}
