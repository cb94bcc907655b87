/** Cursors over a table's data files. */
package dev.spillway.changelog.records;
