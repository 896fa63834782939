"""Injections: simulated signals added to the strain, to measure what the search can find."""
