# From the root of the repository: docker build -f tools/deploy/Dockerfile -t kubetape .
FROM debian:12-slim AS build
WORKDIR /source
COPY tools/setup tools/setup
RUN tools/setup
COPY . .
RUN meson setup build -Dbuildtype=release && ninja -C build kubetape

FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libhttp-parser2.9 libjson-c5 \
        liblmdb0 libnghttp2-14 libpcre2-8-0 libssl3 libuv1 libyaml-0-2 libzstd1 zlib1g \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/build/kubetape /usr/local/bin/kubetape
USER 65532:65532
ENTRYPOINT ["kubetape"]
