"""From two detectors to ranked candidates: triggers, coherence, ranking and time slides."""
