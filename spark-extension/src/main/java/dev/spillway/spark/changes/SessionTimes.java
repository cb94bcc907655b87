package dev.spillway.spark.changes;

import dev.spillway.changelog.history.Timestamps;
import dev.spillway.spark.shim.Scala;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.unsafe.types.UTF8String;

/** Reads times as a session's {@code CAST(text AS TIMESTAMP)} does. */
public final class SessionTimes {
  private SessionTimes() {}

  public static Timestamps of(SparkSession session) {
    return new Timestamps(
        DateTimeUtils.getZoneId(session.sessionState().conf().sessionLocalTimeZone()),
        (text, zone) ->
            Scala.optional(DateTimeUtils.stringToTimestamp(UTF8String.fromString(text), zone))
                .map(micros -> DateTimeUtils.microsToInstant((Long) micros)));
  }
}
