package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.changelog.records.RowEncoder;
import dev.spillway.changelog.records.RowSource;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * A step of an append table in which rows both go and come. Updates are paired first, where rows
 * have ids. Of the rest, equal rows cancel, and the deletes are given before the inserts.
 */
final class RewriteDiff implements Diff {
  private final RowEncoder encoder;
  private final RowSpool unpairedGone;
  private final RowSpool unpairedCome;
  private final RowSpool inserts;
  private final RowMatcher byId;
  private final RowMatcher byValue;
  private @Nullable InternalRow before;
  private @Nullable InternalRow after;

  RewriteDiff(
      RowSource gone, RowSource come, RowMatcher.@Nullable Rules ids, RowMatcher.Rules values) {
    this.encoder = values.encoder();
    this.unpairedGone = new RowSpool(values.disk());
    this.unpairedCome = new RowSpool(values.disk());
    this.inserts = new RowSpool(values.disk());
    RowMatcher ofUnpaired = new RowMatcher(unpairedGone, unpairedCome, values);
    // Without ids, the first matcher has no rows.
    this.byId = ids == null ? ofUnpaired : new RowMatcher(gone, come, ids);
    this.byValue = ids == null ? new RowMatcher(gone, come, values) : ofUnpaired;
  }

  @Override
  public boolean next() throws IOException {
    while (byId.next()) {
      before = byId.before();
      after = byId.after();
      if (before != null && after != null) {
        return true;
      }
      putAside(before != null ? unpairedGone : unpairedCome);
    }
    while (byValue.next()) {
      before = byValue.before();
      after = byValue.after();
      if (before != null) {
        return true;
      }
      putAside(inserts);
    }
    before = null;
    after = inserts.next();
    return after != null;
  }

  @Override
  public @Nullable InternalRow before() {
    return before;
  }

  @Override
  public @Nullable InternalRow after() {
    return after;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(byId, byValue, inserts));
  }

  private void putAside(RowSpool spool) throws IOException {
    spool.add(encoder.encode(Objects.requireNonNull(before != null ? before : after)));
  }
}
