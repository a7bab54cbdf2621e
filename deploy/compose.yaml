# export ROBUSTNN_API_KEY=$(openssl rand -hex 32)
# docker compose -f deploy/compose.yaml up --build
name: robustnn

services:
  server:
    build: ..
    image: robustnn
    environment:
      ROBUSTNN_API_KEY: "${ROBUSTNN_API_KEY:?set it to a secret, such as the output of openssl rand -hex 32}"
      # Passed on only if it is set.
      ROBUSTNN_READ_KEY:
    volumes:
      - data:/data
    # Without TLS the key travels in the clear, and metrics need no key, so only this host may reach the ports.
    ports:
      - "127.0.0.1:50051:50051" # gRPC
      - "127.0.0.1:50080:50080" # JSON and the console
      - "127.0.0.1:9464:9464" # Prometheus metrics
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:
