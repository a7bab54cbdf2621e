# export ROBUSTNN_API_KEY=$(openssl rand -hex 32) GRAFANA_PASSWORD=$(openssl rand -hex 16)
# docker compose -f deploy/compose.yaml up --build
name: robustnn

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  server:
    <<: *confined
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

  prometheus:
    <<: *confined
    image: prom/prometheus:v2.53.4
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - "127.0.0.1:9090:9090"

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      # Grafana reads this only when its volume is new.
      GF_SECURITY_ADMIN_PASSWORD: "${GRAFANA_PASSWORD:?set it to a password for the Grafana user admin}"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/robustnn.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    tmpfs: [/tmp]
    ports:
      - "127.0.0.1:3000:3000"

volumes:
  data:
  prometheus:
  grafana:
