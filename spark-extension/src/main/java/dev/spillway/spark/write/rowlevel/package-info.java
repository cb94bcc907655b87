/**
 * UPDATE, DELETE and MERGE: the queries that give the rows to write, for each way in which Paimon
 * stores such a change. They run as nested statements of the columnar writer.
 */
package dev.spillway.spark.write.rowlevel;
