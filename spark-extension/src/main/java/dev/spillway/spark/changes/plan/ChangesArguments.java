package dev.spillway.spark.changes.plan;

import dev.spillway.arrow.options.Option;
import dev.spillway.changelog.ChangeErrors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.jspecify.annotations.Nullable;

/** The arguments of {@code paimon_changes}, given by position and then by name. */
record ChangesArguments(
    Expression table, Expression start, @Nullable Expression end, @Nullable Expression net) {
  private static final List<String> NAMES = List.of("table", "start", "end", "net");
  private static final int POSITIONS = 3;

  static ChangesArguments of(List<Expression> arguments) {
    Map<String, Expression> byName = new HashMap<>();
    boolean named = false;
    for (Expression argument : arguments) {
      if (argument instanceof NamedArgumentExpression pair) {
        named = true;
        String name = Option.normalize(pair.key());
        if (!NAMES.contains(name)) {
          throw ChangeErrors.badArguments("it has no argument '" + pair.key() + "', only " + NAMES);
        }
        if (byName.put(name, pair.value()) != null) {
          throw ChangeErrors.badArguments("the argument '" + name + "' is given twice");
        }
      } else if (named) {
        throw ChangeErrors.badArguments(argument.sql() + " has no name, but follows a named one");
      } else if (byName.size() == POSITIONS) {
        throw ChangeErrors.badArguments("it takes 2 or 3 arguments without a name");
      } else {
        byName.put(NAMES.get(byName.size()), argument);
      }
    }
    Expression table = byName.get("table");
    Expression start = byName.get("start");
    if (table == null || start == null) {
      throw ChangeErrors.badArguments(
          "it takes 2 or 3 arguments, and '"
              + (table == null ? "table" : "start")
              + "' is missing");
    }
    return new ChangesArguments(table, start, byName.get("end"), byName.get("net"));
  }
}
