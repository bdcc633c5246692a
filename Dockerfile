# Both bases must be Debian 12, or another system whose apt has these packages.
ARG BUILD_BASE=debian:bookworm-slim
ARG RUNTIME_BASE=debian:bookworm-slim

FROM ${BUILD_BASE} AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jdk-headless maven gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN mvn -B -q -Dmaven.test.skip -DskipTests package

FROM ${RUNTIME_BASE}
# wrk is for the plaintext benchmark.
RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless wrk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home heddle \
    && install -d -o heddle -g heddle /home/heddle/results
COPY --from=build /src/examples/target/heddle-examples.jar /src/loadtest/target/heddle-loadtest.jar /opt/heddle/
COPY config/container/entrypoint config/container/healthcheck /opt/heddle/
USER 10001:10001
WORKDIR /home/heddle
ENV HEDDLE_HTTP_PORT=8080 HEDDLE_ADMIN_PORT=9090 LANG=C.UTF-8
EXPOSE 8080 9000
HEALTHCHECK --interval=10s --timeout=5s --start-period=15s CMD ["/opt/heddle/healthcheck"]
ENTRYPOINT ["/opt/heddle/entrypoint"]
CMD ["demo"]
