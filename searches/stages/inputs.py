"""What the stages after the scan read from those before them."""

from django.db.models import QuerySet

from searches import storage
from searches.models import Campaign, Stage, Unit
from searches.segments import as_pairs, joined
from workers.coincidence.noise_model import NoiseModel
from workers.scan_record import Scan


def done_units(campaign: Campaign, stage: Stage) -> QuerySet[Unit]:
    """In time order, whichever order they were done in."""
    return campaign.units.filter(stage=stage, state=Unit.State.DONE).order_by("index").defer("job", "summary")


def read_scan(unit: Unit) -> Scan:
    return Scan.from_bytes(storage.read(unit.file))


def read_noise(campaign: Campaign) -> NoiseModel:
    return NoiseModel.from_bytes(storage.read(done_units(campaign, Stage.FIT).get().file))


def vetoes_by_detector(campaign: Campaign) -> dict[str, list[tuple[float, float]]]:
    lists = list(campaign.veto_lists.all())
    return {
        ifo: as_pairs(joined(span for veto in lists if veto.ifo in ("", ifo) for span in veto.segments))
        for ifo in campaign.ifos.split(",")
    }
