package dev.spillway.spark.commit;

import dev.spillway.spark.paimon.PaimonTables;
import dev.spillway.spark.shim.PlanParts;
import java.security.MessageDigest;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.ExpressionWithRandomSeed;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Which statement last used a session's version on each table. A setting stays set, so without this
 * the session's next statement would be skipped as if it were a repeat.
 */
final class SessionVersions {
  private static final Map<SparkSession, Map<Target, Use>> USES =
      Collections.synchronizedMap(new WeakHashMap<>());

  private record Target(String table, String appId) {}

  private record Use(long version, String statement) {}

  private final Map<Target, Use> uses;
  private final Target target;
  private final Use use;

  SessionVersions(SparkSession session, FileStoreTable table, TxnId txn, LogicalPlan statement) {
    this.uses = USES.computeIfAbsent(session, unused -> new ConcurrentHashMap<>());
    this.target = new Target(PaimonTables.identityOf(table), txn.appId());
    this.use = new Use(txn.version(), fingerprint(statement, StreamBatch.current(session)));
  }

  boolean wasUsedByAnotherStatement() {
    Use last = uses.get(target);
    return last != null && last.version() == use.version() && !last.equals(use);
  }

  void noteUse() {
    uses.put(target, use);
  }

  /** Leaves out what differs each time that one statement is analyzed, such as ids and seeds. */
  private static String fingerprint(LogicalPlan statement, Optional<StreamBatch> batch) {
    MessageDigest digest = DigestUtils.getSha256Digest();
    batch.ifPresent(it -> DigestUtils.updateDigest(digest, it.toString()));
    List<TreeNode<?>> parts = PlanParts.of(statement);
    for (int i = 0; i < parts.size(); i++) {
      TreeNode<?> part = parts.get(i);
      boolean isSeed = i > 0 && parts.get(i - 1) instanceof ExpressionWithRandomSeed;
      Object detail = isSeed ? "" : detailOf(part, batch.isPresent());
      DigestUtils.updateDigest(digest, part.nodeName() + "(" + detail + ")");
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  private static Object detailOf(TreeNode<?> part, boolean inBatch) {
    if (part instanceof Literal value) {
      return value.toString();
    } else if (part instanceof AttributeReference column) {
      return column.name();
    } else if (part instanceof LocalRelation rows) {
      return rows.data().hashCode();
    } else if (part instanceof Range range) {
      return List.of(range.start(), range.end(), range.step());
    } else if (part instanceof DataSourceV2Relation relation) {
      return relation.table().name() + relation.options().asCaseSensitiveMap();
    } else if (part instanceof LogicalRelation files) {
      return files.relation() instanceof HadoopFsRelation folder
          ? folder.location().rootPaths()
          : files.relation();
    } else if (part instanceof LogicalRDD rows && !inBatch) {
      // A batch that is replayed has the same rows in another RDD.
      return rows.rdd().id();
    }
    return "";
  }
}
