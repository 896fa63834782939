"""The Celery app. Its messages only wake workers: the database says what is to be done."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gwweb.settings")
# Celery would import every page to check it before starting a worker.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("gwweb")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["searches", "vetting"])
app.set_default()  # for the web server's other threads
