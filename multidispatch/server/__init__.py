"""What we serve over HTTP: webhooks, probes and metrics."""
