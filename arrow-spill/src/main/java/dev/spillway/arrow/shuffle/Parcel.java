package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.route.RoutedRows;

/**
 * Routed rows on their way to another task.
 *
 * @param slots for each stretch of rows, its partition, its bucket and its length
 * @param rows one Arrow record batch, with the columns of {@link RoutedRows}
 */
@SuppressWarnings("ArrayRecordComponent") // Parcels are never compared.
public record Parcel(byte[] slots, byte[] rows) {
  public long bytes() {
    return (long) slots.length + rows.length;
  }
}
