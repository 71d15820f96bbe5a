"""Real Kubernetes on loopback, for the tests and the generators."""
