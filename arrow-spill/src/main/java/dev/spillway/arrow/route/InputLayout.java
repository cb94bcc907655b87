package dev.spillway.arrow.route;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/**
 * The columns that a write is given: the table's, then optionally {@link #KIND}, then optionally
 * {@link #ORDER}.
 */
public record InputLayout(RowType values, boolean kinds, boolean ordered) implements Serializable {
  /** Paimon's TINYINT for a row's kind: 0 is +I, 1 is -U, 2 is +U and 3 is -D. */
  public static final String KIND = "_row_kind_";

  /**
   * A BIGINT in whose ascending order the rows of a key apply, from whichever task they came. Ties
   * apply as they arrive. A {@code sequence.field} goes before it.
   */
  public static final String ORDER = "_change_order_";

  public static InputLayout of(RowType values) {
    return new InputLayout(values, false, false);
  }

  /** The layout of an input with these column names. The table's own go by position. */
  public static InputLayout of(RowType values, List<String> input) {
    List<String> extras = input.subList(values.getFieldCount(), input.size());
    return new InputLayout(values, extras.contains(KIND), extras.contains(ORDER));
  }

  /** All of the input's columns. */
  public RowType type() {
    List<DataField> fields = new ArrayList<>(values.getFields());
    int lastId = RowType.currentHighestFieldId(fields);
    if (kinds) {
      fields.add(new DataField(lastId + 1, unusedName(KIND), DataTypes.TINYINT()));
    }
    if (ordered) {
      fields.add(new DataField(lastId + 2, unusedName(ORDER), DataTypes.BIGINT()));
    }
    return new RowType(fields);
  }

  private String unusedName(String name) {
    return values.containsField(name) ? unusedName(name + "_") : name;
  }
}
