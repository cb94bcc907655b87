package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.ColumnarErrors;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.ListColumn;
import java.util.Arrays;

/**
 * Computes the repetition and definition levels of a range of rows, one nesting level at a time.
 * Each row starts as one entry; a null or an empty list ends an entry, and any other list turns it
 * into one for each element.
 */
final class Shredder {
  private static final int ENDED = -1;

  private Entries entries = new Entries();
  private Entries expanded = new Entries();

  /** Appends the levels of these rows to a page's. */
  void shred(
      LeafPath path,
      Column root,
      int from,
      int to,
      PageLevels repetitions,
      PageLevels definitions) {
    if (path.steps().size() == 1) {
      shredFlat(path.steps().get(0), root, from, to, definitions);
      repetitions.appendUsual(to - from);
      return;
    }
    entries.startRows(from, to);
    Column column = root;
    int definition = 0;
    int repetition = 0;
    for (int i = 0; i < path.steps().size(); i++) {
      LeafPath.Step step = path.steps().get(i);
      column = i == 0 ? root : column.children().get(step.child());
      if (column.hasNulls()) {
        endNulls(step, column, definition);
      }
      definition += step.optional() ? 1 : 0;
      if (column instanceof ListColumn list) {
        expand(list, definition++, ++repetition);
      }
    }
    for (int i = 0; i < entries.count; i++) {
      entries.definitions[i] =
          entries.positions[i] == ENDED ? entries.definitions[i] : (byte) definition;
    }
    definitions.append(entries.definitions, entries.count);
    if (repetition > 0) {
      repetitions.append(entries.repetitions, entries.count);
    } else {
      repetitions.appendUsual(entries.count);
    }
  }

  long retainedBytes() {
    return 6L * entries.positions.length + 6L * expanded.positions.length;
  }

  private void shredFlat(
      LeafPath.Step step, Column column, int from, int to, PageLevels definitions) {
    if (!column.hasNulls()) {
      definitions.appendUsual(to - from);
      return;
    }
    entries.reserve(to - from);
    byte[] levels = entries.definitions;
    int defined = 0;
    for (int row = from; row < to; row++) {
      int level = column.isNull(row) ? 0 : 1;
      levels[row - from] = (byte) level;
      defined += level;
    }
    if (defined == to - from) {
      definitions.appendUsual(defined);
    } else if (step.optional()) {
      definitions.append(levels, to - from);
    } else {
      throw ColumnarErrors.nullInRequiredField(step.name());
    }
  }

  private void endNulls(LeafPath.Step step, Column column, int definition) {
    int[] positions = entries.positions;
    for (int i = 0; i < entries.count; i++) {
      if (positions[i] != ENDED && column.isNull(positions[i])) {
        if (!step.optional()) {
          throw ColumnarErrors.nullInRequiredField(step.name());
        }
        positions[i] = ENDED;
        entries.definitions[i] = (byte) definition;
      }
    }
  }

  private void expand(ListColumn list, int definition, int repetition) {
    Entries source = entries;
    Entries target = expanded;
    target.from = list.offset(source.from);
    target.to = list.offset(source.to);
    target.reserve(source.count + target.to - target.from);
    // All but the first element of a list repeat at its level.
    Arrays.fill(target.repetitions, 0, source.count + target.to - target.from, (byte) repetition);
    int count = 0;
    for (int i = 0; i < source.count; i++) {
      int position = source.positions[i];
      int first = position == ENDED ? 0 : list.offset(position);
      int end = position == ENDED ? 0 : list.offset(position + 1);
      target.repetitions[count] = source.repetitions[i];
      if (first == end) {
        target.definitions[count] = position == ENDED ? source.definitions[i] : (byte) definition;
        target.positions[count++] = ENDED;
      }
      for (int element = first; element < end; element++) {
        target.positions[count++] = element;
      }
    }
    target.count = count;
    entries = target;
    expanded = source;
  }

  /** Level entries, each at a position of the current column or ended above it. */
  private static final class Entries {
    int[] positions = new int[0];
    byte[] definitions = new byte[0];
    byte[] repetitions = new byte[0];
    int count;
    // The range of the current column that the positions lie in.
    int from;
    int to;

    void reserve(int length) {
      if (positions.length < length) {
        positions = new int[length + length / 2];
        definitions = new byte[positions.length];
        repetitions = new byte[positions.length];
      }
    }

    void startRows(int firstRow, int endRow) {
      from = firstRow;
      to = endRow;
      count = endRow - firstRow;
      reserve(count);
      for (int i = 0; i < count; i++) {
        positions[i] = firstRow + i;
      }
      Arrays.fill(repetitions, 0, count, (byte) 0);
    }
  }
}
