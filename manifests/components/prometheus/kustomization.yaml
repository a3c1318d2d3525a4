# Scraping, alerts and a dashboard. Needs the Prometheus Operator's CRDs. See docs/monitoring.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
  - service-monitor.yaml
  - rules.yaml
configMapGenerator:
  - name: multidispatch-dashboard
    files:
      - multidispatch.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: multidispatch
        app.kubernetes.io/component: metrics
        grafana_dashboard: "1" # What Grafana's sidecar looks for.
