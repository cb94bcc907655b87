package dev.spillway.tests.storage;

import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import org.sqlite.JDBC;

/** A SQLite database that counts the calls on its connections. */
final class CountedSqlite extends JDBC implements AutoCloseable {
  static final String URL = "jdbc:counted:catalog";

  private final AtomicInteger calls = new AtomicInteger();
  private final Path file;

  CountedSqlite(Path file) throws SQLException {
    this.file = file;
    DriverManager.registerDriver(this);
  }

  int calls() {
    return calls.get();
  }

  @Override
  public Connection connect(String url, Properties properties) throws SQLException {
    if (!url.equals(URL)) {
      return null;
    }
    Connection real = super.connect(PREFIX + file, properties);
    return (Connection)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              calls.incrementAndGet();
              return method.invoke(real, arguments);
            });
  }

  @Override
  public void close() throws SQLException {
    DriverManager.deregisterDriver(this);
  }
}
