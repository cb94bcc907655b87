package dev.spillway.changelog.split;

import java.util.Comparator;
import java.util.List;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;

/** The keys that one commit may look up: at most {@code rows} of them, within a closed range. */
public record KeySpan(BinaryRow min, BinaryRow max, long rows) {
  /** The span of a non-empty list of parts. */
  public static KeySpan of(List<FilePart> parts, Comparator<InternalRow> keyOrder) {
    List<DataFileMeta> metas = FilePart.metas(parts);
    return new KeySpan(
        metas.stream().map(DataFileMeta::minKey).min(keyOrder).orElseThrow(),
        metas.stream().map(DataFileMeta::maxKey).max(keyOrder).orElseThrow(),
        parts.stream().mapToLong(FilePart::rows).sum());
  }
}
