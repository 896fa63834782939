from celery import shared_task

from searches.runner import run_next_unit
from searches.waking import TASK, wake_workers


@shared_task(name=TASK)
def work() -> None:
    if run_next_unit():
        wake_workers()
