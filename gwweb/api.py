"""The root of `/api/v1/`: each app's endpoints, the schema and its interactive page."""

from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.routers import DefaultRouter

from searches.api import router as searches_router
from vetting.api import router as vetting_router
from vetting.injections.api import router as injections_router

router = DefaultRouter()
router.include_format_suffixes = False
for each in (searches_router, vetting_router, injections_router):
    router.registry.extend(each.registry)

urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path(
        "docs/",
        SpectacularSwaggerView.as_view(url_name="api-schema", template_name="gwweb/api_docs.html"),
        name="api-docs",
    ),
    *router.urls,
]
