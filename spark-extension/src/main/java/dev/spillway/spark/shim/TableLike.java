package dev.spillway.spark.shim;

import java.util.Map;
import org.apache.paimon.spark.commands.PaimonCreateTableLikeCommand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Paimon's node for CREATE TABLE LIKE. */
public final class TableLike {
  private TableLike() {}

  public static LogicalPlan withProperties(
      PaimonCreateTableLikeCommand like, Map<String, String> properties) {
    return like.copy(
        like.targetCatalog(),
        like.targetIdent(),
        like.sourceCatalog(),
        like.sourceIdent(),
        like.provider(),
        like.location(),
        Scala.immutable(properties),
        like.ifNotExists());
  }
}
