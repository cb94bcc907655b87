package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.StructColumn;
import dev.spillway.arrow.parquet.format.Damage;

/**
 * A struct or a list, whose nulls and lengths come from the levels of any one leaf below it.
 *
 * @param repetition how many lists it lies in
 * @param present the definition level from which the innermost of those has an element
 * @param defined the level from which it is not null
 */
record Nesting(Column column, int repetition, int present, int defined) {
  void append(int[] repetitions, int[] definitions, int from, int to, Entries scratch) {
    int[] ifNull = scratch.perRow;
    int rows = 0;
    int anyNull = 0;
    if (column instanceof ListColumn list) {
      // The first end is that of the list before, which these entries may go on with.
      int[] ends = scratch.ends;
      int end = list.offset(list.size());
      ends[0] = end;
      for (int i = from; i < to; i++) {
        int isRow = isRow(repetitions[i], definitions[i]);
        ifNull[rows] = definitions[i] - defined;
        anyNull |= -isRow & ifNull[rows];
        rows += isRow;
        end += ((repetitions[i] - repetition - 2) & (defined - definitions[i])) >>> 31;
        ends[rows] = end;
      }
      Damage.unless(
          end >= 0 && (list.size() > 0 || ends[0] == 0), "a list has elements before its start");
      list.appendEnds(ends, rows);
    } else {
      for (int i = from; i < to; i++) {
        int isRow = isRow(repetitions.length == 0 ? 0 : repetitions[i], definitions[i]);
        ifNull[rows] = definitions[i] - defined;
        anyNull |= -isRow & ifNull[rows];
        rows += isRow;
      }
      ((StructColumn) column).appendRows(rows);
    }
    if (anyNull < 0) {
      column.markNegativeAsNull(ifNull, 0, rows);
    }
  }

  /** 1 if an entry starts a row of this column, or else 0. A branch here would be a guess. */
  private int isRow(int repetitionLevel, int definitionLevel) {
    return ((repetitionLevel - repetition - 1) & (present - definitionLevel - 1)) >>> 31;
  }
}
