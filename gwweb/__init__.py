"""The site: settings, URLs, the Celery app and the commands that run them."""
