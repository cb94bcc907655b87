package dev.spillway.spark.shim;

import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import scala.jdk.javaapi.CollectionConverters;

/** What this thread's analyzer knows about the view whose text it is resolving. */
public final class ViewContext {
  private ViewContext() {}

  public static boolean isInView() {
    return !namespace().isEmpty();
  }

  /** The catalog and database that were current when the view was made. Empty outside a view. */
  public static List<String> namespace() {
    return Scala.list(AnalysisContext.get().catalogAndNamespace());
  }

  /** A live set: those that the view may call, or else those that the statement has called. */
  public static Set<String> temporaryFunctions() {
    return CollectionConverters.asJava(AnalysisContext.get().referredTempFunctionNames());
  }
}
