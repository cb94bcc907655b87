/**
 * Rebuilds a table's changes from its data files, without an engine. This package holds what every
 * stage shares: the table, its options and the errors.
 */
package dev.spillway.changelog;
