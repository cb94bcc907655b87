/** The columns of records and runs, and Paimon's rules for their order and their merge. */
package dev.spillway.arrow.record;
