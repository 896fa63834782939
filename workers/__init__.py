"""What a worker computes: arrays and frozen dataclasses in and out, with no Django and no Celery."""
