"""Doing units. Celery's workers and the commands both come through `run_next_unit`."""

import logging
import time
from importlib import import_module

from django.db import DatabaseError, connection
from threadpoolctl import threadpool_limits

from searches.leases import Lease, LeaseLostError, claim, reclaim_abandoned
from searches.models import Campaign
from searches.storage import StorageError
from workers.errors import InputError

logger = logging.getLogger(__name__)
WAIT_SECONDS = 0.3


def run_next_unit(campaign_id: int | None = None) -> bool:
    """Claim one due unit, do it and store the outcome. False if none was due."""
    lease = claim(campaign_id)
    if lease is None:
        return False
    logger.info("Starting %s", lease.unit)
    try:
        # Imported here, so that only the process that does a stage loads its libraries.
        stage = import_module(f"searches.stages.{lease.unit.stage}")
        with threadpool_limits(1):
            outcome = stage.run(lease)
        lease.complete(outcome)
    except LeaseLostError:
        logger.info("Dropped %s: it was cancelled or given to another worker", lease.unit)
    except StorageError as error:
        lease.stop_campaign(str(error))
    except InputError as error:
        lease.fail(str(error), retry=False)
    except Exception as error:
        _record_fault(lease, error)
    return True


def run_campaign(campaign: Campaign) -> Campaign:
    """Work on one campaign, and on the search that it waits for, beside any workers that share them."""
    while Campaign.objects.active().filter(pk=campaign.pk).exists():
        if not (run_next_unit(campaign.pk) or (campaign.search_id and run_next_unit(campaign.search_id))):
            reclaim_abandoned()
            time.sleep(WAIT_SECONDS)
    campaign.refresh_from_db()
    return campaign


def _record_fault(lease: Lease, error: Exception) -> None:
    logger.exception("Attempt %d at %s failed", lease.unit.attempts, lease.unit)
    if isinstance(error, DatabaseError) and not connection.in_atomic_block:
        connection.close()  # the server may have been restarted
    first_line = str(error).strip().partition("\n")[0][:300]
    lease.fail(f"{type(error).__name__}: {first_line}", retry=True)
