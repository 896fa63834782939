"""The glitch classifier: backbones, training sets, training and model bundles."""
