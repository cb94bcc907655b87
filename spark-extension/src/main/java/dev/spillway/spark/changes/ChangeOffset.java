package dev.spillway.spark.changes;

import org.apache.spark.sql.connector.read.streaming.Offset;

/** An offset as the checkpoint has it: a position of this source, or one of Paimon's own. */
final class ChangeOffset extends Offset {
  private final String json;

  ChangeOffset(String json) {
    this.json = json;
  }

  @Override
  public String json() {
    return json;
  }
}
