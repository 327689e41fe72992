# Build from the repository's root, after "mvn package":
#   docker build -f docker/Dockerfile -t pgstream .
FROM flink:2.2.0-java17

# Flink's application mode puts usrlib on the job's class path.
COPY --chown=flink:flink job/target/pgstream.jar /opt/flink/usrlib/pgstream.jar
# Flink's scripts put all jars below lib on the class path, and none of those in its own plugins folder.
COPY --chown=flink:flink plugins /opt/flink/lib/plugins
# For debezium.plugin.path. They must not be on Flink's class path.
COPY connect/target/lib /opt/pgstream/connect
COPY sql/flink /opt/pgstream/sql
COPY --chmod=755 docker/pgstream /usr/local/bin/pgstream

# The official image ends as the user flink, who owns /opt/flink and cannot write to /var/lib.
USER root
RUN install -d -o flink -g flink /var/lib/pgstream
USER flink

RUN printf '\nlogger.metrics.name = org.apache.flink.metrics.MetricGroup\nlogger.metrics.level = error\n' \
    >> /opt/flink/conf/log4j-console.properties
VOLUME /var/lib/pgstream
