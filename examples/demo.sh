#!/usr/bin/env bash
# Shows both halves of Spillway on an embedded Spark. It needs a JDK (17 or later) and Maven.
#
#   demo.sh                          races a load, upserts and a MERGE of TPC-H orders, then replicates them
#   demo.sh PARQUET_PATH [COLUMN]    races a load of your data, partitioned by COLUMN or by a hash
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
target=$root/examples/target

if ! command -v mvn >/dev/null; then
  echo "The demo builds with Maven, but there is no mvn on the PATH. Install Maven and JDK 17." >&2
  exit 1
fi

changed_sources() {
  find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -newer "$target/classpath" -print -quit
}
if [[ ! -f $target/classpath || -n $(changed_sources) ]]; then
  echo "Building Spillway. The first build also downloads Spark and Paimon."
  mvn -B -q -f "$root/pom.xml" -Pdemo -DskipTests -Dmaven.test.skip -pl examples -am package
fi

exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx3g "@$root/.config/spark-jvm.options" \
  "-Dlog4j2.configurationFile=$root/.config/quiet-log4j2.properties" \
  -cp "$target/classes:$(<"$target/classpath")" dev.spillway.examples.demo.Demo "$@"
