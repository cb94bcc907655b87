package dev.spillway.spark.input;

import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.jspecify.annotations.Nullable;

/**
 * What a column of a query over changes is made from.
 *
 * @param copyOf the feed's column that it equals, if there is one
 * @param constant its value, if that is the same in every row
 */
record Origin(Set<Mark> marks, @Nullable String copyOf, @Nullable Literal constant) {
  static final Origin DATA = of(Set.of(Mark.DATA));

  enum Mark {
    DATA,
    KIND,
    /** The commit's version or time, which differ between a row and its retraction. */
    COMMIT,
    /** Chance or the clock. */
    UNSTABLE
  }

  static Origin of(Set<Mark> marks) {
    return new Origin(marks, null, null);
  }

  boolean has(Mark mark) {
    return marks.contains(mark);
  }

  /** Whether a row's retraction gets the value that the row got. */
  boolean repeats() {
    return !has(Mark.COMMIT) && !has(Mark.UNSTABLE);
  }

  boolean isNull() {
    return constant != null && constant.value() == null;
  }
}
