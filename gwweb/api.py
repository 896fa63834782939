"""The root of `/api/v1/`: each app's endpoints, the schema and its interactive page."""

from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.routers import DefaultRouter

from searches.api import router as searches_router
from vetting.api import router as vetting_router

router = DefaultRouter()
router.include_format_suffixes = False
router.registry.extend([*searches_router.registry, *vetting_router.registry])

urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path(
        "docs/",
        SpectacularSwaggerView.as_view(url_name="api-schema", template_name="gwweb/api_docs.html"),
        name="api-docs",
    ),
    *router.urls,
]
