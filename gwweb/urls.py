from django.urls import include, path

urlpatterns = [
    path("accounts/", include("gwweb.accounts.urls")),
    path("api/v1/", include("gwweb.api")),
    path("", include("searches.urls")),
    path("", include("vetting.urls")),
]
