package dev.spillway.spark.changes;

/** How changes are presented as rows. */
public enum ChangeLayout {
  /** Paimon's spelling: {@code rowkind}, then the table's columns. */
  ROW_KIND,
  /** The table's columns alone, for inserts and the after-images of updates. */
  AFTER_IMAGES,
  /** The table's columns, then the change's type, version and time. */
  CHANGE_FEED
}
