package dev.spillway.changelog.model;

/** The jobs that commit to a table, all of them Paimon's own code. */
interface Writers {
  /** Adds rows in one of the ways that the table allows, or changes some. */
  void write() throws Exception;

  /** Compacts as a job of its own would. */
  void compact() throws Exception;

  /** Replaces a partition. */
  void overwrite() throws Exception;

  /** Writes the table's rows again, into other buckets if it has any. */
  void rescale() throws Exception;
}
