package dev.spillway.arrow.column;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** A struct, whose fields are columns of its own length. */
public final class StructColumn extends Column {
  private final List<Column> fields;

  StructColumn(BufferAllocator allocator, List<Column> fields) {
    super(allocator);
    this.fields = fields;
  }

  /** Appends structs whose fields the caller appends to the children. */
  public void appendRows(int rows) {
    size += Objects.checkIndex(rows, Integer.MAX_VALUE - size);
  }

  @Override
  public long bytes(int from, int to) {
    long bytes = 0;
    for (Column field : fields) {
      bytes += field.bytes(from, to);
    }
    return bytes;
  }

  @Override
  public List<Column> children() {
    return fields;
  }

  @Override
  public void truncate(int rows) {
    super.truncate(rows);
    fields.forEach(field -> field.truncate(rows));
  }

  @Override
  void appendPlaceholder() {
    for (Column field : fields) {
      field.appendNull();
    }
    size++;
  }

  @Override
  void appendValues(Column source, int from, int to) {
    for (int i = 0; i < fields.size(); i++) {
      fields.get(i).append(source.children().get(i), from, to);
    }
  }

  @Override
  void gatherValues(Column source, int[] rows, int from, int to) {
    for (int i = 0; i < fields.size(); i++) {
      Column field = source.children().get(i);
      field.checkRange(0, source.size);
      fields.get(i).gatherChecked(field, rows, from, to);
    }
  }

  @Override
  List<OffHeapBuffer> buffers() {
    return List.of();
  }

  @Override
  void exportValues(List<ArrowBuf> buffers) {}

  @Override
  void loadValues(BatchIpc.Body body, int rows) throws IOException {
    for (Column field : fields) {
      field.load(body);
      body.require(field.size == rows, "its structs and their fields disagree");
    }
  }

  @Override
  Field arrowField(String name) {
    return new Field(name, FieldType.nullable(ArrowType.Struct.INSTANCE), BatchIpc.fields(fields));
  }
}
