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
replacements:
  # These go wherever the overlay has put the controller.
  - source: {kind: Deployment, name: multidispatch, fieldPath: metadata.namespace}
    targets:
      - select: {labelSelector: app.kubernetes.io/component=metrics}
        fieldPaths: [metadata.namespace]
        options: {create: true}
