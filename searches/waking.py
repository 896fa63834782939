"""Telling workers that units are due. A message carries nothing, so losing or repeating one does no harm."""

import logging

from celery import current_app
from django.db import transaction
from kombu.exceptions import KombuError

from searches.leases import due_units

logger = logging.getLogger(__name__)
QUEUE = "campaigns"
TASK = "searches.work"
MOST_MESSAGES = 64


def wake_workers() -> None:
    """Top the queue up to one message for each due unit."""
    due = due_units()[:MOST_MESSAGES].count()
    if not due:
        return
    with current_app.connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0)
            waiting = broker.default_channel.queue_declare(QUEUE, durable=True).message_count
            for _ in range(due - waiting):
                current_app.send_task(TASK, queue=QUEUE, connection=broker, retry=False)
        except (KombuError, OSError, *broker.connection_errors, *broker.channel_errors) as error:
            logger.warning("The broker cannot be reached, so the work waits for the next sweep: %s", error)


def wake_after_commit() -> None:
    transaction.on_commit(wake_workers, robust=True)
