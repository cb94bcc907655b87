package dev.spillway.changelog.history;

import dev.spillway.changelog.ChangeErrors;
import java.io.IOException;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.utils.JsonSerdeUtil;

/**
 * How far a consumer has read: it holds the table as it stood at one snapshot. The JSON form is
 * stored in checkpoints, so every version of it must stay readable.
 *
 * @param snapshot the snapshot's id, or 0 for the empty table before the first commit
 * @param identity tells this commit from a later one with the same id; empty if not known
 * @param records the snapshot's total record count, or -1 if not known
 * @param schema the schema whose merge options shaped the consumer's rows
 * @param bucketsRead how much of the initial full read is done, or -1 if none is under way
 */
public record Position(long snapshot, String identity, long records, long schema, int bucketsRead) {
  private static final int VERSION = 1;

  /** All of this snapshot has been read. */
  public static Position at(Snapshot snapshot, long schema) {
    return new Position(
        snapshot.id(), History.identity(snapshot), snapshot.totalRecordCount(), schema, -1);
  }

  /** The position after a snapshot that cannot be looked at. */
  public static Position unverified(long snapshot, long schema) {
    return new Position(snapshot, "", snapshot == 0 ? 0 : -1, schema, -1);
  }

  /** Whether the initial full read of the snapshot is still under way. */
  public boolean loading() {
    return bucketsRead >= 0;
  }

  public Position withBucketsRead(int buckets) {
    return new Position(snapshot, identity, records, schema, buckets);
  }

  public String toJson() {
    ObjectNode json = JsonSerdeUtil.OBJECT_MAPPER_INSTANCE.createObjectNode();
    json.put("version", VERSION);
    json.put("snapshot", snapshot);
    json.put("identity", identity);
    json.put("records", records);
    json.put("schema", schema);
    if (loading()) {
      json.put("bucketsRead", bucketsRead);
    }
    return json.toString();
  }

  public static Position fromJson(String text) {
    JsonNode json = parse(text);
    boolean readable =
        json.path("version").asInt() == VERSION
            && json.path("identity").isTextual()
            && Stream.of("snapshot", "records", "schema")
                .allMatch(field -> json.path(field).isIntegralNumber());
    if (!readable) {
      throw ChangeErrors.unreadableOffset(text, null);
    }
    return new Position(
        json.path("snapshot").asLong(),
        json.path("identity").asText(),
        json.path("records").asLong(),
        json.path("schema").asLong(),
        json.path("bucketsRead").asInt(-1));
  }

  public static JsonNode parse(String text) {
    try {
      return JsonSerdeUtil.OBJECT_MAPPER_INSTANCE.readTree(text);
    } catch (IOException e) {
      throw ChangeErrors.unreadableOffset(text, e);
    }
  }
}
