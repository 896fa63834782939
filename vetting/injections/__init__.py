"""The pages and endpoints of injection campaigns."""
