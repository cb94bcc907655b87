package dev.spillway.arrow.column;

import dev.spillway.arrow.ColumnarErrors;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** An array, or a map as a list of key-value structs. */
public final class ListColumn extends Column {
  private final Offsets offsets;
  private final Column elements;
  private final List<Column> children;
  private int[] elementRows = new int[0];

  ListColumn(BufferAllocator allocator, Column elements) {
    super(allocator);
    this.offsets = new Offsets(allocator);
    this.elements = elements;
    this.children = List.of(elements);
  }

  public Column elements() {
    return elements;
  }

  /** The position of this row's first element. */
  public int offset(int row) {
    assert row == size || holds(row) : row;
    return offsets.at(row);
  }

  /** Appends a list that ends at this position of {@link #elements}. */
  public void appendEnd(int end) {
    if (end < offset(size)) {
      throw new IllegalArgumentException("A list cannot end at " + end + ", before its start");
    }
    offsets.append(size++, end);
  }

  /**
   * Appends lists that end at {@code ends[1]} to {@code ends[count]}. The list before them may have
   * grown: it now ends at {@code ends[0]}.
   */
  public void appendEnds(int[] ends, int count) {
    int signs = ends[0] - offset(size);
    long target = offsets.reserve(size, count) - 4;
    for (int i = 1; i <= count; i++) {
      signs |= ends[i] | (ends[i] - ends[i - 1]);
      MemoryUtil.putInt(target + 4L * i, ends[i]);
    }
    if (signs < 0 || ends[0] < 0 || (size == 0 && ends[0] != 0)) {
      throw new IllegalArgumentException("A list cannot end before its start");
    }
    MemoryUtil.putInt(target, ends[0]);
    size += count;
  }

  @Override
  public long bytes(int from, int to) {
    checkRange(from, to);
    return 4L * (to - from) + elements.bytes(offset(from), offset(to));
  }

  @Override
  public long retainedBytes() {
    return super.retainedBytes() + 4L * elementRows.length;
  }

  @Override
  public List<Column> children() {
    return children;
  }

  @Override
  public void truncate(int rows) {
    super.truncate(rows);
    elements.truncate(offset(rows));
  }

  @Override
  public void close() {
    super.close();
    elementRows = new int[0];
  }

  @Override
  void appendPlaceholder() {
    appendEnd(offset(size));
  }

  @Override
  void appendValues(Column column, int from, int to) {
    ListColumn source = (ListColumn) column;
    elements.append(source.elements, source.offset(from), source.offset(to));
    offsets.append(size, source.offsets, from, to);
  }

  @Override
  void gatherValues(Column column, int[] rows, int from, int to) {
    ListColumn source = (ListColumn) column;
    source.elements.checkRange(0, source.offset(source.size));
    long end = offsets.gather(size, source.offsets, rows, from, to);
    if (end > Integer.MAX_VALUE) {
      throw ColumnarErrors.valuesTooLarge(end);
    }
    int total = (int) end - offset(size);
    if (elementRows.length < total) {
      elementRows = new int[total + total / 4];
    }
    int count = 0;
    for (int i = from; i < to; i++) {
      int last = source.offset(rows[i] + 1);
      for (int element = source.offset(rows[i]); element < last; element++) {
        elementRows[count++] = element;
      }
    }
    elements.gatherChecked(source.elements, elementRows, 0, count);
  }

  @Override
  List<OffHeapBuffer> buffers() {
    return List.of(offsets.buffer());
  }

  @Override
  void exportValues(List<ArrowBuf> buffers) {
    buffers.add(offsets.export(size));
  }

  @Override
  void loadValues(BatchIpc.Body body, int rows) throws IOException {
    int end = offsets.load(body, rows);
    elements.load(body);
    body.require(elements.size == end, "its lists and their elements disagree");
  }

  @Override
  Field arrowField(String name) {
    return new Field(
        name, FieldType.nullable(ArrowType.List.INSTANCE), List.of(elements.arrowField("element")));
  }
}
