package dev.spillway.spark.write.rowlevel;

import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;

/** Runs and commits statements for one kind of {@link Storage}. */
sealed interface Changes permits KeyChanges, FileRewrites, VectorChanges {
  void delete(DeleteFromPaimonTableCommand delete);

  void update(UpdatePaimonTableCommand update);

  void merge(MergeJoins joins);
}
