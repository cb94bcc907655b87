package dev.spillway.spark.sink;

import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.input.ColumnNames;
import dev.spillway.spark.input.Feed;
import dev.spillway.spark.input.JudgedQuery.Sources;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Which of a source's fields each of a target's holds, by their ids. The rows that are in the
 * target already must not lack a value when a source's columns change.
 */
final class SourceColumns {
  private static final String PROPERTY = "columns";
  private static final int COMPUTED = -1;

  /** A field at any depth that the query writes. The target may not have it yet. */
  private record Link(String path, @Nullable DataField target, int sourceId) {}

  private final FileStoreTable target;
  private final Feed feed;
  private final boolean byName;
  private final List<Link> links = new ArrayList<>();

  SourceColumns(Sources sources, FileStoreTable target) {
    this.target = target;
    this.feed = sources.feeds().get(0);
    this.byName = !sources.byPosition();
    sources
        .columns()
        .forEach(
            (name, copied) -> {
              DataField stored = fieldOf(target.rowType(), name);
              DataField source = copied.map(it -> fieldOf(feed.table().rowType(), it)).orElse(null);
              if (source == null) {
                links.add(new Link(name, stored, COMPUTED));
              } else {
                link(name, stored, source);
              }
            });
  }

  Map<String, String> properties() {
    String pairs =
        links.stream()
            .flatMap(
                it -> Stream.ofNullable(it.target()).map(field -> field.id() + ":" + it.sourceId()))
            .sorted()
            .collect(Collectors.joining(","));
    return Map.of(PROPERTY, pairs);
  }

  /** Whether another feeder only fills other columns of the same rows. */
  boolean areBeside(Feeder other) {
    Set<Integer> theirs = recorded(other).keySet();
    return !target.primaryKeys().isEmpty()
        && links.stream()
            .filter(link -> !target.primaryKeys().contains(link.path()))
            .noneMatch(link -> link.target() != null && theirs.contains(link.target().id()));
  }

  /** Why the rows that this feeder wrote do not fit the query's columns as they are now. */
  Optional<String> changeSince(Feeder earlier) {
    Map<Integer, Integer> recorded = recorded(earlier);
    for (Link link : links) {
      Integer before = link.target() == null ? null : recorded.get(link.target().id());
      if (link.sourceId() == COMPUTED
          || (before != null && (before == COMPUTED || before == link.sourceId()))) {
        continue;
      }
      Optional<DataField> holder =
          fieldsIn(target.rowType())
              .filter(field -> Objects.equals(recorded.get(field.id()), link.sourceId()))
              .findFirst();
      if (holder.isPresent()) {
        return Optional.of(
            "the source's column that it has as '%s' was renamed to '%s'. To go on without a rebuild, rename it in the target too"
                .formatted(holder.get().name(), link.path()));
      } else if (before != null) {
        return Optional.of(
            "its '%s' has the values of another column of the source".formatted(link.path()));
      } else if (mayHaveValues(link.sourceId(), earlier.sources().get(0).position())) {
        return Optional.of(
            "its rows lack the values that the source has in '%s'".formatted(link.path()));
      }
    }
    return Optional.empty();
  }

  /** The paths of the fields that a source has gained since a query was defined. */
  static List<List<String>> added(RowType defined, RowType now) {
    Set<Integer> known = fieldsIn(defined).map(DataField::id).collect(Collectors.toSet());
    return unknownIn(now, known);
  }

  static boolean has(RowType type, List<String> path) {
    DataField field = fieldOf(type, path.get(0));
    return field != null
        && (path.size() == 1 || has(structIn(field.type()), path.subList(1, path.size())));
  }

  private static List<List<String>> unknownIn(RowType type, Set<Integer> known) {
    List<List<String>> paths = new ArrayList<>();
    for (DataField field : type.getFields()) {
      List<List<String>> inner =
          known.contains(field.id())
              ? unknownIn(structIn(field.type()), known)
              : List.of(List.of());
      inner.forEach(
          rest -> paths.add(Stream.concat(Stream.of(field.name()), rest.stream()).toList()));
    }
    return paths;
  }

  private boolean mayHaveValues(int sourceId, Position held) {
    var snapshots = feed.table().snapshotManager();
    if (held.snapshot() == 0) {
      return false;
    }
    long schema =
        snapshots.snapshotExists(held.snapshot())
            ? snapshots.snapshot(held.snapshot()).schemaId()
            : held.schema();
    var schemas = feed.table().schemaManager();
    return schemas.schemaExists(schema)
        && fieldsIn(schemas.schema(schema).logicalRowType())
            .anyMatch(field -> field.id() == sourceId);
  }

  private void link(String path, @Nullable DataField stored, DataField source) {
    links.add(new Link(path, stored, source.id()));
    List<DataField> given = structIn(source.type()).getFields();
    RowType struct = stored == null ? new RowType(List.of()) : structIn(stored.type());
    for (int i = 0; i < given.size(); i++) {
      String name = given.get(i).name();
      DataField inner = fieldOf(struct, name);
      boolean byPosition = inner == null && !byName && i < struct.getFieldCount();
      link(path + "." + name, byPosition ? struct.getFields().get(i) : inner, given.get(i));
    }
  }

  private static Map<Integer, Integer> recorded(Feeder feeder) {
    return Arrays.stream(feeder.properties().getOrDefault(PROPERTY, "").split(",", -1))
        .filter(pair -> !pair.isEmpty())
        .map(pair -> pair.split(":", -1))
        .collect(Collectors.toMap(ids -> Integer.valueOf(ids[0]), ids -> Integer.valueOf(ids[1])));
  }

  private static Stream<DataField> fieldsIn(RowType type) {
    return type.getFields().stream()
        .flatMap(field -> Stream.concat(Stream.of(field), fieldsIn(structIn(field.type()))));
  }

  /** The struct that this is, or that its elements are. It has no fields if there is none. */
  private static RowType structIn(DataType type) {
    if (type instanceof ArrayType array) {
      return structIn(array.getElementType());
    } else if (type instanceof MapType map) {
      return structIn(map.getValueType());
    }
    return type instanceof RowType struct ? struct : new RowType(List.of());
  }

  private static @Nullable DataField fieldOf(RowType type, String name) {
    return new ColumnNames(type.getFieldNames()).find(name).map(type::getField).orElse(null);
  }
}
