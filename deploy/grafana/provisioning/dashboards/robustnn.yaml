apiVersion: 1
providers:
  - name: robustnn
    type: file
    options:
      path: /etc/grafana/dashboards
