"""Simulated transients: glitches, bursts and mergers, and their projection onto detectors."""
