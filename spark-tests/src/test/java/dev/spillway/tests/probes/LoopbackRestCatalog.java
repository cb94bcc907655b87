package dev.spillway.tests.probes;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.catalog.RenamingSnapshotCommit;
import org.apache.paimon.operation.Lock;
import org.apache.paimon.options.Options;
import org.apache.paimon.rest.RESTApi;
import org.apache.paimon.rest.requests.AlterTableRequest;
import org.apache.paimon.rest.requests.CommitTableRequest;
import org.apache.paimon.rest.requests.CreateTableRequest;
import org.apache.paimon.rest.requests.RollbackTableRequest;
import org.apache.paimon.rest.responses.CommitTableResponse;
import org.apache.paimon.rest.responses.ConfigResponse;
import org.apache.paimon.rest.responses.ErrorResponse;
import org.apache.paimon.rest.responses.GetDatabaseResponse;
import org.apache.paimon.rest.responses.GetTableResponse;
import org.apache.paimon.rest.responses.GetTableSnapshotResponse;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.spark.SparkCatalog;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Instant;
import org.apache.paimon.table.TableSnapshot;
import org.apache.spark.sql.SparkSession;

/**
 * The part of Paimon's REST protocol that creating, altering, writing and reading a table need. It
 * listens on the loopback address, and keeps its tables in a file-system catalog.
 */
public final class LoopbackRestCatalog implements AutoCloseable {
  private static final String PREFIX = "tests";
  private static final String DATABASES = "/v1/" + PREFIX + "/databases/";

  private final Catalog files;
  private final HttpServer server;
  private final AtomicInteger requests = new AtomicInteger();

  public LoopbackRestCatalog(Path warehouse) throws IOException {
    Options options =
        Options.fromMap(
            Map.of("warehouse", warehouse.toUri().toString(), "cache-enabled", "false"));
    this.files = CatalogFactory.createCatalog(CatalogContext.create(options));
    this.server =
        HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext("/v1/", this::handle);
    server.start();
  }

  /** Makes this the catalog of that name, in a session that has not used the name yet. */
  public void serve(SparkSession session, String name) {
    String key = "spark.sql.catalog." + name;
    session.conf().set(key, SparkCatalog.class.getName());
    session.conf().set(key + ".metastore", "rest");
    session.conf().set(key + ".uri", "http://127.0.0.1:" + server.getAddress().getPort());
    session.conf().set(key + ".token.provider", "bear");
    session.conf().set(key + ".token", "unchecked");
    // Functions would need Hive's classes.
    session.conf().set(key + ".v1Function.enabled", "false");
  }

  public int requests() {
    return requests.get();
  }

  @Override
  public void close() throws Exception {
    server.stop(0);
    files.close();
  }

  private void handle(HttpExchange exchange) throws IOException {
    requests.incrementAndGet();
    Object answer;
    try {
      String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
      answer = answer(exchange.getRequestMethod(), exchange.getRequestURI().getPath(), body);
    } catch (Catalog.TableNotExistException e) {
      answer = new ErrorResponse("TABLE", e.identifier().getFullName(), e.getMessage(), 404);
    } catch (Exception e) {
      answer = new ErrorResponse(null, null, e.toString(), 400);
    }
    byte[] json = RESTApi.toJson(answer).getBytes(StandardCharsets.UTF_8);
    exchange.sendResponseHeaders(
        answer instanceof ErrorResponse error ? error.getCode() : 200, json.length);
    try (exchange) {
      exchange.getResponseBody().write(json);
    }
  }

  private Object answer(String method, String path, String body) throws Exception {
    if (path.equals("/v1/config")) {
      return new ConfigResponse(Map.of("prefix", PREFIX), Map.of());
    }
    List<String> parts = List.of(path.substring(DATABASES.length()).split("/"));
    String database = parts.get(0);
    if (parts.size() == 1) {
      files.createDatabase(database, true);
      return new GetDatabaseResponse(database, database, "", Map.of(), "", 0, "", 0, "");
    }
    if (!parts.get(1).equals("tables")) {
      return new ErrorResponse(parts.get(1), path, "There are only tables", 404);
    }
    if (parts.size() == 2) {
      CreateTableRequest create = RESTApi.fromJson(body, CreateTableRequest.class);
      files.createTable(create.getIdentifier(), create.getSchema(), false);
      return Map.of();
    }
    Identifier name = Identifier.create(database, parts.get(2));
    FileStoreTable table = (FileStoreTable) files.getTable(name);
    return switch (method + " " + String.join("/", parts.subList(3, parts.size()))) {
      case "GET " -> describe(name, table);
      case "POST " -> {
        files.alterTable(name, RESTApi.fromJson(body, AlterTableRequest.class).getChanges(), false);
        yield Map.of();
      }
      case "GET snapshot" -> latest(name, table);
      case "POST commit" -> commit(table, RESTApi.fromJson(body, CommitTableRequest.class));
      case "POST rollback" -> {
        var to = RESTApi.fromJson(body, RollbackTableRequest.class).getInstant();
        table.rollbackTo(((Instant.SnapshotInstant) to).getSnapshotId());
        yield Map.of();
      }
      default -> new ErrorResponse(null, null, method + " " + path + " is not served", 501);
    };
  }

  private static GetTableResponse describe(Identifier name, FileStoreTable table) {
    TableSchema schema = table.schemaManager().latest().orElseThrow();
    return new GetTableResponse(
        name.getTableName(),
        name.getDatabaseName(),
        name.getObjectName(),
        table.location().toString(),
        false,
        schema.id(),
        schema.toSchema(),
        "",
        0,
        "",
        0,
        "");
  }

  private static Object latest(Identifier name, FileStoreTable table) {
    Snapshot latest = table.snapshotManager().latestSnapshotFromFileSystem();
    return latest == null
        ? new ErrorResponse("SNAPSHOT", name.getFullName(), "No snapshot yet", 404)
        : new GetTableSnapshotResponse(new TableSnapshot(latest, 0, 0, 0, 0));
  }

  private static CommitTableResponse commit(FileStoreTable table, CommitTableRequest request)
      throws Exception {
    try (var commit = new RenamingSnapshotCommit(table.snapshotManager(), Lock.empty())) {
      return new CommitTableResponse(
          commit.commit(null, request.getSnapshot(), table.snapshotManager().branch(), List.of()));
    }
  }
}
