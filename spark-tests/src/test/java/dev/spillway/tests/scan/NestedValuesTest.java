package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.spark.shim.Scala;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.write.Twins;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.SerDeUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Generator;
import org.apache.spark.sql.catalyst.expressions.HigherOrderFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.RuntimeReplaceable;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.execution.CommandResultExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.hive.HiveGenericUDF;
import org.apache.spark.sql.hive.HiveShim;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.DataTypes;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every function gives the same for a nested value of a scan or the feed as for one in memory. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class NestedValuesTest {
  private static final String COLUMNS =
      """
      s STRUCT<i: INT, b: BOOLEAN, d: DATE, t: STRING, n: DECIMAL(20,2), a: ARRAY<DOUBLE>>,
      a ARRAY<INT>, r ARRAY<STRUCT<i: BIGINT, t: STRING>>, m MAP<INT, ARRAY<SMALLINT>>,
      v STRUCT<j: VARIANT, a: ARRAY<VARIANT>>""";
  private static final String ROWS =
      """
      (struct(1, true, DATE '2020-02-02', 'x', 1.5, array(1d, NULL)), array(1, 2, 1),
        array(struct(1L, 'x')), map(1, array(1S)), struct(parse_json('1'), array(parse_json('[]')))),
      (struct(NULL, NULL, NULL, NULL, NULL, NULL), array(NULL, 1, NULL),
        array(NULL, struct(NULL, NULL)), map(1, NULL, 2, array(NULL, 2S)), struct(NULL, array(NULL))),
      (NULL, array(), array(), map(), struct(parse_json('"x"'), NULL)),
      (NULL, NULL, NULL, NULL, NULL)""";
  private static final List<String> LAMBDAS =
      List.of("x -> x", "x -> x IS NULL", "(x, y) -> y", "(x, y) -> y IS NULL");
  private static final int CALLS_PER_QUERY = 60;

  /** What can share a query. One interpreted call would make Spark copy the others' input. */
  private enum Kind {
    COMPILED,
    INTERPRETED,
    AGGREGATE,
    GENERATOR
  }

  private final SparkSession spark = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("nested");
  private final Map<String, List<List<String>>> inMemory = new LinkedHashMap<>();
  private final Map<Kind, List<String>> calls = new LinkedHashMap<>();

  @BeforeAll
  void findTheCallsThatWorkInMemory() {
    SparkSession.setActiveSession(spark);
    spark.conf().set("spark.sql.codegen.maxFields", "10000");
    spark.conf().set("spark.sql.codegen.fallback", "false");
    spark.conf().set("spark.sql.leafNodeDefaultParallelism", "1");
    spark.conf().set("spark.sql.adaptive.enabled", "false");
    spark.sql("CREATE TABLE %s (%s)".formatted(table, COLUMNS));
    spark.sql("INSERT INTO %s VALUES %s".formatted(table, ROWS));
    Dataset<Row> stored = TestSpark.stock().table(table);
    spark.createDataFrame(stored.collectAsList(), stored.schema()).createOrReplaceTempView("rows");
    SparkSession.setActiveSession(spark);
    FunctionRegistry registry = spark.sessionState().functionRegistry();
    var udf = new HiveShim.HiveFunctionWrapper(HiveJson.class.getName(), null, null);
    registry.createOrReplaceTempFunction(
        "hive_json", arguments -> new HiveGenericUDF("hive_json", udf, arguments), "hive");

    // Which of equally frequent values it gives is left to chance.
    registry.dropFunction(FunctionIdentifier.apply("mode"));

    for (Attribute column : Scala.list(spark.table("rows").queryExecution().analyzed().output())) {
      Expression one = new Literal(1, DataTypes.IntegerType);
      List<List<Expression>> forms =
          List.of(
              List.of(column),
              List.of(column, column),
              List.of(column, one),
              List.of(column, one, one),
              List.of(one, column));
      for (FunctionIdentifier function : Scala.list(registry.listFunction())) {
        for (List<Expression> arguments : forms) {
          if (offer(function, arguments.toArray(Expression[]::new))) {
            break;
          }
        }
      }
    }
    calls.forEach(
        (kind, all) ->
            ListUtils.partition(all, kind == Kind.GENERATOR ? 1 : CALLS_PER_QUERY)
                .forEach(this::runInMemory));
  }

  /** Leaves out the few calls that Spark accepts and then cannot run. */
  private void runInMemory(List<String> some) {
    String list = String.join(", ", some);
    Optional<List<List<String>>> cells = attempt(() -> cells(select(list, "rows")));
    if (cells.isPresent()) {
      inMemory.put(list, cells.get());
    } else if (some.size() > 1) {
      ListUtils.partition(some, (some.size() + 3) / 4).forEach(this::runInMemory);
    }
  }

  @Test
  void theRegistryGaveCallsOfEveryKind() {
    assertThat(calls.get(Kind.COMPILED)).hasSizeGreaterThan(100);
    assertThat(String.join(", ", inMemory.keySet()))
        .contains("`to_xml`(s)", "`hive_json`(s)", "`hive_json`(a)", "`hive_json`(m)")
        .contains("`transform`(r, x -> x)", "`collect_list`(v)", "`inline`(r)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "paimon_changes('%s', 1)"})
  void everyCallGivesWhatItDoesInMemory(String source) {
    SparkSession.setActiveSession(spark);
    SoftAssertions all = new SoftAssertions();
    inMemory.forEach(
        (list, expected) -> {
          Dataset<Row> query = select(list, source.formatted(table));
          List<List<String>> cells = cells(query);
          for (int i = 0; i < cells.size(); i++) {
            all.assertThat(cells.get(i)).as(query.columns()[i]).isEqualTo(expected.get(i));
          }
          assertThat(Scans.scansOf(query)).isNotEmpty().allMatch(BatchScanExec::supportsColumnar);
        });
    all.assertAll();
  }

  @Test
  void alsoThroughAUnionAndAStream() throws Exception {
    SparkSession.setActiveSession(spark);
    List<String> expected = cells(select("to_xml(s)", "rows")).get(0);
    String both = "(SELECT s FROM %s UNION ALL SELECT s FROM %<s)".formatted(table);
    assertThat(cells(select("to_xml(s)", both)).get(0))
        .isEqualTo(ListUtils.union(expected, expected));
    spark
        .readStream()
        .option("readChangeFeed", "true")
        .table(table)
        .selectExpr("to_xml(s)")
        .writeStream()
        .format("memory")
        .queryName(table + "_xml")
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
    assertThat(cells(spark.table(table + "_xml")).get(0)).isEqualTo(expected);
  }

  @Test
  void aWriteStillTakesTheBatches() {
    SparkSession.setActiveSession(spark);
    spark.sql("CREATE TABLE %s_copy (%s)".formatted(table, COLUMNS));
    SparkPlan insert =
        spark
            .sql("INSERT INTO %s_copy SELECT * FROM %<s".formatted(table))
            .queryExecution()
            .executedPlan();
    assertThat(((CommandResultExec) insert).commandPhysicalPlan().toString())
        .contains("SpillwayWrite", "SpillwayScan")
        .doesNotContain("ColumnarToRow");
  }

  /** Keeps the call, if it works on the rows in memory. */
  private boolean offer(FunctionIdentifier function, Expression... arguments) {
    Optional<Expression> built =
        attempt(
            () ->
                spark
                    .sessionState()
                    .functionRegistry()
                    .lookupFunction(function, Scala.seq(List.of(arguments))));
    if (built.isEmpty()) {
      return false;
    }
    Expression call = built.get();
    String name = "`" + function.funcName() + "`";
    if (call instanceof HigherOrderFunction) {
      return arguments[0] instanceof Attribute column
          && LAMBDAS.stream()
              .anyMatch(
                  lambda ->
                      keep(Kind.INTERPRETED, "%s(%s, %s)".formatted(name, column.name(), lambda)));
    }
    String text =
        List.of(arguments).stream()
            .map(argument -> argument instanceof Attribute column ? column.name() : argument.sql())
            .collect(Collectors.joining(", ", name + "(", ")"));
    return attempt(() -> isUsable(call)).orElse(false) && keep(kindOf(call), text);
  }

  private static boolean isUsable(Expression call) {
    return call.deterministic()
        && call.checkInputDataTypes().isSuccess()
        && (!(call instanceof RuntimeReplaceable replaced) || isUsable(replaced.replacement()));
  }

  private static Kind kindOf(Expression call) {
    if (call instanceof RuntimeReplaceable replaced) {
      return kindOf(replaced.replacement());
    } else if (call instanceof Generator) {
      return Kind.GENERATOR;
    } else if (call.exists(part -> part instanceof AggregateFunction)) {
      return Kind.AGGREGATE;
    }
    return call.exists(part -> part instanceof CodegenFallback) ? Kind.INTERPRETED : Kind.COMPILED;
  }

  private boolean keep(Kind kind, String call) {
    // Spark folds a projection of rows in memory without a job, which is quick.
    boolean works =
        attempt(() -> select(call, "rows").queryExecution().optimizedPlan())
            .filter(
                plan ->
                    kind == Kind.AGGREGATE || kind == Kind.GENERATOR || plan.children().isEmpty())
            .isPresent();
    if (works) {
      calls.computeIfAbsent(kind, none -> new ArrayList<>()).add(call);
    }
    return works;
  }

  private Dataset<Row> select(String list, String source) {
    return spark.sql("SELECT " + list + " FROM " + source);
  }

  /** Column by column. */
  private static List<List<String>> cells(Dataset<Row> query) {
    List<Row> rows = query.collectAsList();
    List<List<String>> columns = new ArrayList<>();
    for (int i = 0; i < query.columns().length; i++) {
      int column = i;
      columns.add(rows.stream().map(row -> Twins.render(row.get(column))).toList());
    }
    return columns;
  }

  private static <T> Optional<T> attempt(Callable<T> work) {
    try {
      return Optional.of(work.call());
    } catch (Exception | AssertionError unsuitable) {
      return Optional.empty();
    }
  }

  /** Prints any value through Hive's object inspectors. */
  public static final class HiveJson extends GenericUDF {
    private ObjectInspector input = PrimitiveObjectInspectorFactory.javaVoidObjectInspector;

    @Override
    public ObjectInspector initialize(ObjectInspector[] arguments) {
      input = arguments[0];
      return PrimitiveObjectInspectorFactory.javaStringObjectInspector;
    }

    @Override
    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return SerDeUtils.getJSONString(arguments[0].get(), input);
    }

    @Override
    public String getDisplayString(String[] children) {
      return "hive_json";
    }
  }
}
