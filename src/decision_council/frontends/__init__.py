"""The ways in. Each parses a request, calls the service and prints what comes back."""
