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
# Numeric, so that an orchestrator can verify that it is not root.
USER 65532:65532
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["robustnn", "health"]
# In the entry point, so that flags given to `docker run` add to these and do not replace them.
ENTRYPOINT ["robustnn-server", "--listen", "0.0.0.0:50051", "--metrics-listen", "0.0.0.0:9464"]
