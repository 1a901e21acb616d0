"""Real servers, and a real Segue on them, for tests and benchmarks."""
