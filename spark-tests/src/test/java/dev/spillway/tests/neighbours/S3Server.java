package dev.spillway.tests.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;

/**
 * SeaweedFS's S3 gateway, with one bucket. The property {@code spillway.weed} names its program.
 */
final class S3Server implements AutoCloseable {
  static final String BUCKET = "s3a://tables";

  private static final String KEY = "spillway-test";

  private final Process process;
  private final int port = Servers.freePort();

  S3Server(Path directory) throws IOException, InterruptedException {
    String weed = System.getProperty("spillway.weed", "weed");
    Path log = directory.resolve("weed.log");
    List<String> command =
        new ArrayList<>(
            List.of(
                weed,
                "server",
                "-dir=" + directory,
                "-ip=" + Servers.HOST,
                "-ip.bind=" + Servers.HOST,
                "-master.telemetry=false",
                "-master.volumeSizeLimitMB=256",
                "-volume.max=32",
                "-s3",
                "-s3.port=" + port,
                "-s3.port.grpc=" + Servers.freePort(),
                "-s3.port.iceberg=0"));
    int filer = Servers.freePort();
    command.addAll(
        List.of(
            "-filer.port=" + filer,
            "-master.port=" + Servers.freePort(),
            "-volume.port=" + Servers.freePort()));
    for (String part : List.of("filer", "master", "volume")) {
      command.add("-" + part + ".port.grpc=" + Servers.freePort());
    }
    var builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().putAll(Map.of("AWS_ACCESS_KEY_ID", KEY, "AWS_SECRET_ACCESS_KEY", KEY));
    this.process = builder.start();
    try {
      Servers.awaitPort(process, port, log);
      // A bucket is a folder of the filer's.
      URI folder = URI.create("http://%s:%d/buckets/tables/".formatted(Servers.HOST, filer));
      var created =
          HttpClient.newHttpClient()
              .send(
                  HttpRequest.newBuilder(folder).POST(BodyPublishers.noBody()).build(),
                  BodyHandlers.ofString());
      assertThat(created.statusCode()).as(created.body()).isEqualTo(201);
    } catch (Throwable e) {
      close();
      throw e;
    }
  }

  /** Hadoop's settings. With a fixed region and key, the client asks no other server for them. */
  Map<String, String> settings() {
    return Map.of(
        "fs.s3a.endpoint",
        "http://" + Servers.HOST + ":" + port,
        "fs.s3a.endpoint.region",
        "us-east-1",
        "fs.s3a.path.style.access",
        "true",
        "fs.s3a.connection.ssl.enabled",
        "false",
        "fs.s3a.aws.credentials.provider",
        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key",
        KEY,
        "fs.s3a.secret.key",
        KEY);
  }

  /** How many requests this JVM has sent. */
  long requests() throws IOException {
    var hadoop = new Configuration();
    settings().forEach(hadoop::set);
    return FileSystem.get(URI.create(BUCKET), hadoop)
        .getStorageStatistics()
        .getLong("store_io_request");
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
