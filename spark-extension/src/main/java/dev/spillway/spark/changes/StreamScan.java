package dev.spillway.spark.changes;

import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.stream.ChangeStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;

/** A scan of a table's changes as they are committed. */
final class StreamScan extends ChangeScan {
  private final Timestamps times;
  private final SparkSession session;

  StreamScan(ChangeSource source, Timestamps times, SparkSession session) {
    super(source);
    this.times = times;
    this.session = session;
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    return new ChangeMicroBatchStream(
        source,
        new ChangeStream(source.table(), times),
        checkpoint,
        session.sessionState().newHadoopConf());
  }
}
