package dev.spillway.changelog.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.changelog.Change;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.changelog.split.ChangeSplit;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InstantiationUtil;

/** Reads splits as an engine's tasks would, and checks the order that consumers rely on. */
record Tasks(SourceTable source, TaskScope scope, Random random) {
  List<Change> read(List<ChangeSplit> splits) throws Exception {
    List<Change> all = new ArrayList<>();
    Map<String, Integer> taskOfKey = new HashMap<>();
    for (int task = 0; task < splits.size(); task++) {
      List<Change> changes = read(InstantiationUtil.clone(splits.get(task)));
      assertThat(changes).isSortedAccordingTo(Comparator.comparingLong(Change::snapshot));
      assertThat((long) changes.size()).isLessThanOrEqualTo(splits.get(task).estimatedRows());
      Map<String, Boolean> present = new HashMap<>();
      for (int i = 0; i < changes.size(); i++) {
        Change change = changes.get(i);
        if (change.kind() == RowKind.UPDATE_BEFORE) {
          assertThat(changes.get(i + 1).kind()).isEqualTo(RowKind.UPDATE_AFTER);
        }
        if (source.keyed()) {
          // Where keys move, a consumer knows them without their partition.
          String key = source.crossPartition() ? change.key().split(",", 2)[1] : change.key();
          assertThat(taskOfKey.put(key, task)).as("the task of %s", change).isIn(null, task);
          assertThat(present.put(key, change.kind().isAdd()))
              .as("%s follows a change of the other sign", change)
              .isNotEqualTo(change.kind().isAdd());
        }
      }
      all.addAll(changes);
    }
    return all;
  }

  private List<Change> read(ChangeSplit split) throws IOException {
    RowType type = source.schema().logicalRowType();
    List<Change> changes;
    try (ChangeReader reader = new ChangeReader(source, split, scope)) {
      changes = Change.allOf(reader, type);
    }
    if (random.nextInt(4) == 0) {
      // Fewer columns are the same changes.
      List<String> first = List.of(type.getFieldNames().get(0));
      try (var reader =
          new ChangeReader(source, split, scope, first, EnumSet.allOf(RowKind.class))) {
        assertThat(Change.allOf(reader, type.project(first)))
            .isEqualTo(
                changes.stream()
                    .map(all -> new Change(all.snapshot(), all.kind(), all.row().substring(0, 1)))
                    .toList());
      }
    }
    return changes;
  }
}
