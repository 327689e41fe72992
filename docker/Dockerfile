# Build from the repository's root, after "mvn package":
#   docker build -f docker/Dockerfile -t pgstream .
FROM flink:2.2.0-java17

# Flink's application mode puts usrlib on the job's class path.
COPY job/target/pgstream.jar /opt/flink/usrlib/pgstream.jar
COPY sql/flink /opt/pgstream/sql
COPY --chmod=755 docker/pgstream /usr/local/bin/pgstream

RUN mkdir -p /var/lib/pgstream && chown flink:flink /var/lib/pgstream \
 && printf '\nlogger.metrics.name = org.apache.flink.metrics.MetricGroup\nlogger.metrics.level = error\n' \
    >> /opt/flink/conf/log4j-console.properties
VOLUME /var/lib/pgstream
