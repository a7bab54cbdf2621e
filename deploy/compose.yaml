# docker compose -f deploy/compose.yaml up --build
name: robustnn

services:
  server:
    build: ..
    image: robustnn
    # The server does not authenticate callers, so only this host may reach it.
    ports:
      - "127.0.0.1:50051:50051" # gRPC
      - "127.0.0.1:9464:9464" # Prometheus metrics
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
