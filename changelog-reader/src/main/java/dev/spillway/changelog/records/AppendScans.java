package dev.spillway.changelog.records;

import dev.spillway.changelog.SourceTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** Scans the data files of an append table. */
public final class AppendScans {
  private final RowType rowType;
  private final FileReaders readers;

  public AppendScans(SourceTable table, ReadMetrics metrics) {
    boolean tracked = table.store().options().rowTrackingEnabled();
    this.rowType = new RowType(columns(table.schema(), tracked));
    this.readers = new FileReaders(table, rowType, schema -> columns(schema, tracked), metrics);
  }

  /** The table's columns, and then the row id if it tracks rows. */
  public RowType rowType() {
    return rowType;
  }

  /** The rows of the parts, with one file open at a time. */
  public RowSource scan(List<FilePart> parts, boolean historical) {
    Iterator<FilePart> unopened = parts.iterator();
    return new RowSource() {
      private @Nullable RowSource file;

      @Override
      public @Nullable InternalRow next() throws IOException {
        InternalRow row = file == null ? null : file.next();
        while (row == null) {
          close();
          if (!unopened.hasNext()) {
            return null;
          }
          file = readers.open(unopened.next(), List.of(), historical);
          row = file.next();
        }
        return row;
      }

      @Override
      public void close() throws IOException {
        RowSource open = file;
        file = null;
        if (open != null) {
          open.close();
        }
      }
    };
  }

  private static List<DataField> columns(TableSchema schema, boolean tracked) {
    List<DataField> columns = new ArrayList<>(schema.fields());
    if (tracked) {
      // Only a rewritten file stores the id. Otherwise the reader derives it from the position.
      columns.add(SpecialFields.ROW_ID.copy(true));
    }
    return columns;
  }
}
