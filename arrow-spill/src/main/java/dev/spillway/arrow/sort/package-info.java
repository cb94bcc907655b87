/** The sort of a batch, and the merge of sorted runs that keeps every row. */
package dev.spillway.arrow.sort;
