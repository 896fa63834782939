"""The models: what each was trained on and how well it does."""

from base64 import b64encode
from itertools import groupby
from typing import Any

from django.http import FileResponse, Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from searches.bundles import available_bundles, default_bundle, open_bundle
from searches.figures.common import unavailable
from searches.figures.training import confusion_matrix, picture_png, training_curves, training_map
from searches.models import Campaign, ModelBundle
from searches.views.common import Request
from workers.errors import InputError
from workers.networks.manifest import Manifest

EXAMPLES_OF_A_KIND = 2


@require_safe
def model_list(request: Request) -> HttpResponse:
    trainings = Campaign.objects.visible_to(request.user).filter(kind=Campaign.Kind.TRAINING)
    context = {"default": default_bundle(), "models": available_bundles(), "trainings": trainings.active()}
    return render(request, "searches/models.html", context)


@require_safe
def model_page(request: Request, sha256: str) -> HttpResponse:
    row = get_object_or_404(ModelBundle, sha256=sha256)
    manifest = Manifest.model_validate(row.manifest)
    context: dict[str, Any] = {
        "model": row,
        "manifest": manifest,
        "is_default": row == default_bundle(),
        "curves": training_curves(manifest.history),
        "scores": [
            (kind, scores, scores and confusion_matrix(scores, simulated=kind == "simulated"))
            for kind, scores in (
                ("real", manifest.scores.get("real")),
                ("simulated", manifest.scores.get("simulated")),
            )
        ],
        "trained_times": [
            (ifo, len(spans), sum(end - start for start, end in spans), min(spans)[0], max(spans)[1])
            for ifo, spans in manifest.trained_on.segments.items()
            if spans
        ],
    }
    try:
        context["examples"] = _examples(row)
    except InputError as error:
        context["damage"] = error
    return render(request, "searches/model.html", context)


def _examples(row: ModelBundle) -> list[tuple[str, bool, str]]:
    """Class, whether simulated, and base64 PNG of a few real and simulated pictures of each class."""
    examples = sorted(open_bundle(row).examples(), key=lambda each: (each.glitch_class, each.simulated))
    return [
        (*kind, b64encode(picture_png(each.energy)).decode())
        for kind, alike in groupby(examples, lambda each: (each.glitch_class, each.simulated))
        for each in list(alike)[:EXAMPLES_OF_A_KIND]
    ]


@require_safe
def model_map(request: Request, sha256: str) -> HttpResponse:
    try:
        bundle = open_bundle(get_object_or_404(ModelBundle, sha256=sha256))
    except InputError as error:
        return JsonResponse(unavailable(str(error)))
    return JsonResponse(training_map(bundle.map_picture()))


def bundle_file(row: ModelBundle) -> FileResponse:
    try:
        path = open_bundle(row).path
    except InputError as error:
        raise Http404(str(error)) from error
    return FileResponse(
        path.open("rb"), as_attachment=True, filename=f"{slugify(row.name)}-{row.sha256[:12]}.npz"
    )
