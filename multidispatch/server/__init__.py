"""What we serve over HTTP: webhooks, probes, metrics, the logs API and the dashboard."""
