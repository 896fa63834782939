"""Making results: campaigns, their work units and the candidates that they store."""
