package dev.spillway.arrow.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.bytes.GrowableBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ColumnsTest {
  private final BufferAllocator allocator = new RootAllocator();
  private final List<Column> made = new ArrayList<>();

  @AfterEach
  void close() {
    made.forEach(Column::close);
    allocator.close();
  }

  @Test
  void arraysAreAppendedByRangeWithTheirNulls() {
    FixedColumn numbers = (FixedColumn) column(DataTypes.INT());
    numbers.append(new boolean[] {false, true}, 1, 2);
    numbers.append(new byte[] {9, -2}, 1, 2);
    numbers.append(new short[] {-3, 9}, 0, 1);
    numbers.append(new int[] {9, 4, 5, 9}, 1, 3);
    numbers.markNulls(new boolean[] {true, false, true, true}, 1, 3);
    numbers.append(new long[] {-6}, 0, 1);
    numbers.appendRepeated(7, 2);
    BytesColumn texts = (BytesColumn) column(DataTypes.STRING());
    texts.append(
        new byte[] {'a', 'b', 'c'},
        new int[] {0, 1, -5, 3},
        new int[] {1, 2, 99, 0},
        new boolean[] {false, false, true, false},
        1,
        4);

    assertThat(values(numbers, DataTypes.INT())).containsExactly(1, -2, -3, 4, null, -6, 7, 7);
    assertThat(values(texts, DataTypes.STRING()))
        .containsExactly(BinaryString.fromString("bc"), null, BinaryString.EMPTY_UTF8);
  }

  @Test
  void everyBulkMoveRefusesARangeThatIsNotThere() {
    FixedColumn numbers = (FixedColumn) column(DataTypes.INT(), 1, 2);
    BytesColumn bytes = (BytesColumn) column(DataTypes.BYTES(), (Object) new byte[3]);
    Column target = column(DataTypes.INT());
    ListColumn hollow = (ListColumn) column(DataTypes.ARRAY(DataTypes.INT()));
    hollow.appendEnd(1 << 20);
    StructColumn bare = (StructColumn) column(DataTypes.ROW(DataTypes.INT()));
    bare.appendRows(1);
    int[] first = {0};

    for (ThrowingCallable move :
        List.<ThrowingCallable>of(
            () -> target.append(numbers, 1, 3),
            () -> target.append(numbers, 1, 0),
            () -> target.appendRepeated(numbers, 2, 1),
            () -> target.gather(numbers, new int[] {0, 2}, 0, 2),
            () -> target.gather(numbers, new int[] {Integer.MIN_VALUE}, 0, 1),
            () ->
                new Batch(List.of(target))
                    .gather(new Batch(List.of(numbers)), new int[] {-1}, 0, 1),
            () -> column(DataTypes.ARRAY(DataTypes.INT())).gather(hollow, first, 0, 1),
            () -> column(DataTypes.ROW(DataTypes.INT())).gather(bare, first, 0, 1),
            () -> numbers.append(new int[2], 1, 3),
            () -> numbers.appendRepeated(0, -1),
            () -> numbers.markNull(2),
            () -> numbers.truncate(3),
            () -> numbers.copyTo(0, 3, new int[3], 0),
            () -> numbers.copyValues(0, -1_294_967_296, new long[2]),
            () -> bytes.append(new byte[2], new int[] {1}, new int[] {2}, null, 0, 1),
            () -> bytes.append(new byte[2], new int[] {1}, new int[] {-1}, null, 0, 1),
            () -> bytes.copyTo(0, 2, new byte[9], 0),
            () -> bytes.copyTo(0, 1, new byte[2], 0),
            () -> bytes.copyValues(0, 2, true, new GrowableBytes()),
            () -> bytes.copyTo(1, new GrowableBytes()))) {
      assertThatThrownBy(move).isInstanceOf(IndexOutOfBoundsException.class);
    }
    assertThatThrownBy(() -> column(DataTypes.BIGINT()).append(numbers, 0, 2))
        .hasMessageContaining("4 bytes do not match a column of 8");
    assertThatThrownBy(() -> numbers.intAt(2)).isInstanceOf(AssertionError.class);
  }

  @Test
  void theNextNullIsFoundAtAnyDistance() {
    RandomData random = new RandomData(1);
    for (int gap : new int[] {2, 60, 700}) {
      Object[] values =
          IntStream.range(0, 1500).mapToObj(i -> random.below(gap) == 0 ? null : i).toArray();
      Column column = column(DataTypes.INT(), values);
      for (int from = 0; from < values.length; from++) {
        int to = from + random.below(values.length - from + 1);
        assertThat(column.nextNull(from, to))
            .isEqualTo(
                IntStream.range(from, to).filter(i -> values[i] == null).findFirst().orElse(to));
      }
    }
  }

  @Test
  void truncatingForgetsLaterNullsAndElements() {
    DataType type = DataTypes.ARRAY(DataTypes.INT());
    GenericArray kept = new GenericArray(new Object[] {1, null});
    GenericArray added = new GenericArray(new Object[] {2, 3});
    Column lists = column(type, kept, null, new GenericArray(new Object[] {null, null, 4}));

    lists.truncate(1);
    PaimonValues.append(lists, type, added);

    assertThat(values(lists, type)).containsExactly(kept, added);
    assertThat(lists.hasNulls()).isFalse();
    assertThat(lists.children().get(0).nextNull(2, 4)).isEqualTo(4);
  }

  @Test
  void aRangeIsCutByItsOwnBytesNotByTheAverage() {
    Object[] values =
        IntStream.range(0, 1000).mapToObj(i -> new byte[i < 990 ? 0 : 9996]).toArray();
    Batch batch = new Batch(List.of(column(DataTypes.BYTES(), values)));

    assertThat(batch.endWithin(990, 1000, 35_000)).isEqualTo(993);
    assertThat(batch.endWithin(990, 1000, 1)).isEqualTo(991);
    assertThat(batch.endWithin(0, 990, 35_000)).isEqualTo(990);
  }

  @Test
  void aBatchOfOtherColumnsIsRefused() throws IOException {
    byte[] ints = BatchIpc.toBytes(new Batch(List.of(column(DataTypes.INT(), 0, 1 << 30, 5))));

    for (DataType other :
        List.of(DataTypes.BIGINT(), DataTypes.STRING(), DataTypes.ROW(DataTypes.INT()))) {
      assertThatThrownBy(() -> BatchIpc.fromBytes(ints, new Batch(List.of(column(other)))))
          .hasMessageContaining("Cannot read a spilled or shuffled batch");
    }
  }

  @Test
  void aBatchWithADamagedOffsetIsRefused() throws IOException {
    Batch batch = new Batch(List.of(column(DataTypes.BYTES(), new byte[4], new byte[4])));
    HeapStream stream = new HeapStream(0);
    BatchIpc.write(batch, new WriteChannel(stream));
    byte[] good = stream.toByteArray();
    // The three offsets, padded to two words, lie before one word of values.
    for (int offset = 0; offset < 3; offset++) {
      for (int value : new int[] {-1, 9, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
        byte[] bad = good.clone();
        GrowableBytes.setInt(bad, bad.length - 24 + 4 * offset, value);

        assertThatThrownBy(
                () ->
                    BatchIpc.read(
                        new ReadChannel(HeapStream.reader(List.of(ByteBuffer.wrap(bad)))), batch))
            .hasMessageContaining("Cannot read a spilled or shuffled batch");
      }
    }
  }

  private Column column(DataType type, Object... values) {
    Column column = PhysicalType.newColumn(type, allocator);
    made.add(column);
    for (Object value : values) {
      PaimonValues.append(column, type, value);
    }
    return column;
  }

  private static List<Object> values(Column column, DataType type) {
    return IntStream.range(0, column.size())
        .mapToObj(row -> PaimonValues.get(column, type, row))
        .toList();
  }
}
