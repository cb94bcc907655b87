package dev.spillway.changelog.diff;

import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.paimon.types.RowKind;

/** One reading of a step, for some kinds of change. */
record Pass(Step step, Set<RowKind> kinds) {
  Pass(Step step, boolean deletes, boolean others) {
    this(
        step,
        Arrays.stream(RowKind.values())
            .filter(kind -> kind == RowKind.DELETE ? deletes : others)
            .collect(Collectors.toSet()));
  }

  /**
   * A key that changes partition is a delete in one step and an insert in another. The delete must
   * come first, so such a commit is read for its deletes and then for the rest.
   */
  static List<Pass> over(ChangeSplit split) {
    if (!split.bucket().equals(BucketId.WHOLE_TABLE)) {
      return split.steps().stream().map(step -> new Pass(step, true, true)).toList();
    }
    List<Pass> passes = new ArrayList<>();
    for (List<Step> commit :
        split.steps().stream()
            .collect(Collectors.groupingBy(Step::snapshot, TreeMap::new, Collectors.toList()))
            .values()) {
      boolean alone = commit.size() == 1;
      for (Step step : commit) {
        if (!alone && step.mayDelete()) {
          passes.add(new Pass(step, true, false));
        }
      }
      commit.forEach(step -> passes.add(new Pass(step, alone || !step.mayDelete(), true)));
    }
    return passes;
  }
}
