package dev.spillway.spark.sink;

import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;

/** How one write of a pipeline moves its target's record on. */
interface Progress {
  /** The pipeline's entry once the write is in. Fails if the record is not what it goes on from. */
  Feeder after(SourceRecord record);

  /** Runs between the write's tasks and its commit, and fails if they read what they must not. */
  void checkJoins();

  default void committed(Feeder entry) {}
}
