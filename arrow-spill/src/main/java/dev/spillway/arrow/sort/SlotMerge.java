package dev.spillway.arrow.sort;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.RunFormat;
import java.io.IOException;
import java.util.List;

/** The merge of an append table. A slot's rows are those of each run in turn: nothing is sorted. */
public final class SlotMerge {
  private SlotMerge() {}

  /** Gives ranges of the runs' own chunks. The caller closes the runs. */
  public static void merge(RunFormat format, List<BatchSource> runs, BatchConsumer sink)
      throws IOException {
    for (List<RunCursor> live = RunCursor.start(runs); RunCursor.refill(live); ) {
      RunCursor next = live.get(0);
      for (RunCursor cursor : live) {
        if (format.compare(cursor.chunk(), cursor.position, next.chunk(), next.position) < 0) {
          next = cursor;
        }
      }
      Batch chunk = next.chunk();
      int from = next.position;
      int slot = format.slot(chunk, from);
      next.position = next.endOf(row -> format.slot(chunk, row) == slot);
      sink.accept(chunk, from, next.position);
    }
  }
}
