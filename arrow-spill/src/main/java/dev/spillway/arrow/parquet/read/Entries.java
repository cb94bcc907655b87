package dev.spillway.arrow.parquet.read;

/** Room to put some of a window's entries side by side. All leaves of a file share one. */
final class Entries {
  final int[] repetitions = new int[Window.ENTRIES];
  final int[] definitions = new int[Window.ENTRIES];
  final int[] picks = new int[Window.ENTRIES];

  /** What a column gets of them: a number for each of its rows. */
  final int[] perRow = new int[Window.ENTRIES + 1];

  final int[] ends = new int[Window.ENTRIES + 1];
}
