FROM debian:bookworm-slim AS base
COPY packages.txt /src/
COPY tools/install-packages /src/tools/

FROM base AS build
RUN /src/tools/install-packages build
COPY . /src
RUN /src/dev build && strip /src/build/release/bin/*

FROM base
RUN /src/tools/install-packages runtime && apt-get clean && rm -rf /src /var/lib/apt/lists/*
COPY --from=build /src/build/release/bin/robustnn-server /src/build/release/bin/robustnn /usr/local/bin/
# Numeric, so that an orchestrator can verify that it is not root. A new volume takes its owner from this folder.
RUN install -d -o 65532 -g 65532 -m 0700 /data
USER 65532:65532
VOLUME /data
EXPOSE 50051 50080 9464
# Healthy means ready. Failures do not count during the start period, which the first success ends, so a slow load
# stays "starting". Health needs no key; with TLS, the CLI takes what it needs from the ROBUSTNN_TLS_* variables.
HEALTHCHECK --interval=10s --timeout=5s --start-period=6h CMD ["robustnn", "health"]
# In the entry point, so that flags given to `docker run` add to these and do not replace them. The server refuses to
# start on this address until it is given ROBUSTNN_API_KEY, --api-key-file or --allow-anonymous.
ENTRYPOINT ["robustnn-server", "--listen", "0.0.0.0:50051", "--http-listen", "0.0.0.0:50080", \
            "--metrics-listen", "0.0.0.0:9464", "--data-dir", "/data"]
