package dev.spillway.bench.changes;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.Input;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.write.Insert;
import dev.spillway.bench.write.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The data of the change workloads: flat rows under the key {@code id} in four buckets, and
 * numbered upserts. Upsert n adds n to {@code quantity} in its own random sample of the rows.
 */
record UpsertedTable(Input base, int keysPerUpsert) {
  static final int UPSERTS = 15;

  /** Two million keys at scale 1, of which an upsert changes one in a hundred. */
  static UpsertedTable pipeline(double scale) {
    Input base = Input.flat(2_000_000, 64).scaled(scale);
    return new UpsertedTable(base, (int) (base.rows() / 100));
  }

  /** A new table of this engine that holds the base rows. */
  Path load(Bench bench, Engine engine) throws IOException, SQLException {
    System.out.println("   loading " + base + " for " + engine.label());
    String producer = engine == Engine.SPILLWAY ? "on-read" : engine.isStock() ? "lookup" : "none";
    Insert insert =
        Insert.of(base)
            .with("primary-key", "id")
            .with("bucket", "4")
            .with("changelog-producer", producer);
    var target = new Target(bench, engine, insert);
    target.write();
    return target.path();
  }

  /** The rows of one upsert, counted from 1, in the engine's session. */
  Dataset<Row> upsert(Bench bench, Engine engine, int number) {
    return upserts(bench).read(bench, engine).where(col("upsert").equalTo(number)).drop("upsert");
  }

  /** The first upserts. Finding their files and schema is no part of a timed statement. */
  List<Dataset<Row>> upserts(Bench bench, Engine engine, int count) {
    return IntStream.rangeClosed(1, count).mapToObj(n -> upsert(bench, engine, n)).toList();
  }

  static void apply(Engine engine, Dataset<Row> upsert, Path table) {
    if (engine == Engine.DELTA) {
      upsert.createOrReplaceTempView("upsert");
      upsert
          .sparkSession()
          .sql(
              "MERGE INTO delta.`%s` t USING upsert s ON t.id = s.id".formatted(table)
                  + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    } else {
      upsert.write().insertInto("paimon.default." + table.getFileName());
    }
  }

  /** The signed checksum of the changes of the first upserts, worked out from the inputs alone. */
  Checksum expectedChanges(Bench bench, int count) {
    Dataset<Row> all = upserts(bench).read(bench, Engine.SCAN).where(col("upsert").leq(count));
    String[] columns = columns(bench);
    Dataset<Row> last =
        all.join(all.groupBy("id").agg(max("upsert").as("upsert")), new String[] {"id", "upsert"});
    Dataset<Row> original = last.withColumn("quantity", col("quantity").minus(col("upsert")));
    long difference =
        Checksum.signed(last, columns, lit(1))
            .plus(Checksum.signed(original, columns, lit(-1)))
            .hash();
    return new Checksum(2 * all.count(), difference);
  }

  String[] columns(Bench bench) {
    return base.read(bench, Engine.SCAN).columns();
  }

  private Input upserts(Bench bench) {
    String numbers =
        String.join(",", IntStream.rangeClosed(1, UPSERTS).mapToObj(String::valueOf).toList());
    return new Input(
        "upserts-" + keysPerUpsert + "-to-" + base.kind(),
        base.rows(),
        (spark, rows) ->
            base.read(bench, Engine.SCAN)
                .selectExpr("*", "explode(array(" + numbers + ")) AS upsert")
                .where("pmod(xxhash64(id, -upsert), " + rows / keysPerUpsert + ") = 0")
                .withColumn("quantity", col("quantity").plus(col("upsert")))
                // One file for each upsert, so that reading one skips the others.
                .repartitionByRange(4 * UPSERTS, col("upsert")));
  }
}
