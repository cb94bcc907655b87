package dev.spillway.arrow.route;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchInput;

/** An input that also takes rows which another task has routed. One task gets only one sort. */
public interface RoutedInput extends BatchInput {
  RoutedRows rows();

  @Override
  default Batch input() {
    return rows().input();
  }
}
