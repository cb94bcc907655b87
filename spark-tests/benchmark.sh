#!/usr/bin/env bash
# Builds what has changed, then runs benchmarks.
#
#   benchmark.sh [workloads] [options]    whole statements beside the peers; see --help
#   benchmark.sh jmh [JMH's arguments]    the microbenchmarks in dev.spillway.bench.jmh
#
# An argument -J<flag> goes to the JVM, for example -J-XX:StartFlightRecording=filename=run.jfr.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/spark-tests/target/benchmark
java_bin=${JAVA_HOME:+$JAVA_HOME/bin/}

changed_sources() {
  find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -newer "$home/classpath" -print -quit
}
if [[ ! -f $home/classpath || -n $(changed_sources) ]]; then
  echo "Building"
  mvn -B -q -f "$root/pom.xml" -Pbenchmark -DskipTests -Dmaven.test.skip package
fi
classpath=$root/spark-tests/target/classes:$(<"$home/classpath")

jvm=("@$root/.config/spark-jvm.options" "-Dlog4j2.configurationFile=$root/.config/quiet-log4j2.properties")
user_jvm=()
arguments=()
for argument in "$@"; do
  case $argument in
    -J*) user_jvm+=("${argument#-J}") ;;
    *) arguments+=("$argument") ;;
  esac
done

if [[ ${arguments[0]:-} == jmh ]]; then
  rm -rf "$home/jmh"
  "${java_bin}javac" -nowarn -cp "$classpath" -d "$home/jmh" \
    -processor org.openjdk.jmh.generators.BenchmarkProcessor \
    "$root"/spark-tests/src/main/java/dev/spillway/bench/jmh/*.java
  exec "${java_bin}java" "${jvm[@]}" ${user_jvm[@]+"${user_jvm[@]}"} -cp "$home/jmh:$classpath" \
    org.openjdk.jmh.Main "${arguments[@]:1}"
fi

# A fixed, touched heap: any growth of the process is then memory outside the heap.
exec "${java_bin}java" "${jvm[@]}" -Xms4g -Xmx4g -XX:+AlwaysPreTouch ${user_jvm[@]+"${user_jvm[@]}"} \
  "-Dbenchmark.home=$home" -cp "$classpath" dev.spillway.bench.Benchmark ${arguments[@]+"${arguments[@]}"}
