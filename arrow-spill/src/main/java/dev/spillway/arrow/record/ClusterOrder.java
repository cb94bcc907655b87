package dev.spillway.arrow.record;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions.OrderType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;

/**
 * An order of an append table's rows, which gives each file a narrow range of some columns.
 *
 * @param first columns that go before the strategy's own, in their plain order
 * @param stringBytes how much of a string counts in a Z-order, in steps of eight
 */
public record ClusterOrder(
    List<String> first, OrderType strategy, List<String> columns, int stringBytes)
    implements Serializable {
  /** A step along a curve takes a bit of each. */
  public static final int MOST_CURVE_COLUMNS = Long.SIZE;

  /** Gives rows the bytes to sort them by. It serves one thread. */
  public interface Keys {
    /** Appends them for each row of a batch that starts with the table's columns. */
    void write(Batch batch, BytesColumn sortBytes);
  }

  public static boolean curvesTake(DataType type) {
    return Curve.Axis.of(type).isPresent();
  }

  public Keys keysOf(RowType type) {
    boolean plain = strategy == OrderType.ORDER;
    var leading =
        new OrderedBytes(
            type, plain ? Stream.concat(first.stream(), columns.stream()).toList() : first, false);
    Curve[] curves = plain ? new Curve[0] : curvesOf(type);
    var encoded = new GrowableBytes();
    return (batch, sortBytes) -> {
      for (int row = 0; row < batch.rows(); row++) {
        encoded.clear();
        leading.write(batch, row, encoded);
        for (Curve curve : curves) {
          curve.write(batch, row, encoded);
        }
        sortBytes.appendBytes(encoded.array(), 0, encoded.size());
      }
    };
  }

  /** Strings go on alone, after the eight bytes that other values have. */
  private Curve[] curvesOf(RowType type) {
    boolean hilbert = strategy == OrderType.HILBERT;
    List<Curve> curves = new ArrayList<>(List.of(new Curve(type, columns, hilbert, 0)));
    List<String> strings =
        columns.stream()
            .filter(
                name -> Curve.Axis.of(type.getField(name).type()).orElseThrow() == Curve.Axis.BYTES)
            .toList();
    for (int offset = Long.BYTES;
        !hilbert && !strings.isEmpty() && offset < stringBytes;
        offset += Long.BYTES) {
      curves.add(new Curve(type, strings, false, offset));
    }
    return curves.toArray(Curve[]::new);
  }
}
