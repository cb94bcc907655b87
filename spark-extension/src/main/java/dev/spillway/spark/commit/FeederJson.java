package dev.spillway.spark.commit;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.spillway.SpillwayException;
import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder.Since;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The stored form of a {@link SourceRecord}. {@code docs/formats.md} has the format. */
final class FeederJson {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int VERSION = 1;
  private static final String MARK = "mark";

  private FeederJson() {}

  static String write(List<Feeder> feeders) {
    return tree(feeders).toString();
  }

  private static ObjectNode tree(List<Feeder> feeders) {
    ObjectNode record = JSON.createObjectNode().put("version", VERSION);
    ArrayNode all = record.putArray("feeders");
    for (Feeder feeder : feeders) {
      ObjectNode one = all.addObject().put("id", feeder.id()).put("since", feeder.since().name());
      ArrayNode sources = one.putArray("sources");
      for (SourceVersion source : feeder.sources()) {
        sources
            .addObject()
            .put("name", source.name())
            .put("branch", source.branch())
            .put("location", source.location())
            .putRawValue("position", new RawValue(source.position().toJson()));
      }
      new TreeMap<>(feeder.properties()).forEach(one.putObject("properties")::put);
    }
    return record;
  }

  /** The record as a file that outlasts its snapshot has it. */
  static String write(List<Feeder> feeders, long mark) {
    return tree(feeders).put(MARK, mark).toString();
  }

  /** Of a record that can be read. Empty if it has none. */
  static String markIn(String text) throws JsonProcessingException {
    return JSON.readTree(text).path(MARK).asText();
  }

  /**
   * Fails on anything but a whole record of this version.
   *
   * @param place where the text is stored, for the error
   */
  static List<Feeder> read(String text, String place) {
    try {
      JsonNode record = JSON.readTree(text);
      if (record.path("version").asInt() != VERSION) {
        throw new IllegalArgumentException("its version is " + record.path("version"));
      }
      List<Feeder> feeders = new ArrayList<>();
      record.required("feeders").forEach(one -> feeders.add(feeder(one)));
      return feeders;
    } catch (JsonProcessingException | IllegalArgumentException e) {
      throw new SpillwayException(
          """
          Cannot read the record of source versions in %s: it is damaged, or a newer Spillway \
          wrote it. Run the Spillway version that last wrote to this table.\
          """
              .formatted(place),
          e);
    }
  }

  private static Feeder feeder(JsonNode feeder) {
    List<SourceVersion> sources = new ArrayList<>();
    for (JsonNode source : feeder.required("sources")) {
      sources.add(
          new SourceVersion(
              source.required("name").asText(),
              source.required("branch").asText(),
              source.required("location").asText(),
              Position.fromJson(source.required("position").toString())));
    }
    Map<String, String> properties = new HashMap<>();
    feeder
        .required("properties")
        .properties()
        .forEach(entry -> properties.put(entry.getKey(), entry.getValue().asText()));
    return new Feeder(
        feeder.required("id").asText(),
        sources,
        properties,
        Since.valueOf(feeder.required("since").asText()));
  }
}
