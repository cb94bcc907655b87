package dev.spillway.arrow.compact;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.Refusal.Reason;
import dev.spillway.arrow.support.TableSupport;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/** Checks whether a table's compaction can be reproduced exactly in columns. */
public final class CompactionSupport {
  private CompactionSupport() {}

  /** Every reason to leave this table's compaction to Paimon. */
  public static List<Refusal> reasons(FileStoreTable table) {
    CoreOptions options = table.coreOptions();
    List<Refusal> reasons = new ArrayList<>(TableSupport.reasons(table));
    if (table.bucketMode() == BucketMode.POSTPONE_MODE) {
      reasons.add(
          new Refusal(
              Reason.BUCKET_MODE,
              "the table has postpone buckets",
              "Copy the rows to a new table with a positive 'bucket'."));
    }
    ChangelogProducer producer = options.changelogProducer();
    String format = options.changelogFileFormat();
    if ((producer == ChangelogProducer.LOOKUP || producer == ChangelogProducer.FULL_COMPACTION)
        && format != null
        && !CoreOptions.FILE_FORMAT_PARQUET.equalsIgnoreCase(format)) {
      reasons.add(option(CoreOptions.CHANGELOG_FILE_FORMAT.key(), "its readers can take Parquet"));
    }
    if (options.lookupRemoteFileEnabled()) {
      reasons.add(
          option(CoreOptions.LOOKUP_REMOTE_FILE_ENABLED.key(), "no other writer needs its files"));
    }
    return reasons;
  }

  private static Refusal option(String key, String condition) {
    return new Refusal(
        Reason.TABLE_OPTION,
        "the option '" + key + "' is set",
        "Unset '" + key + "' with ALTER TABLE, if " + condition + ".");
  }
}
