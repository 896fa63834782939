from django.urls import path

from searches import control
from searches.views import bundles, campaigns, events

app_name = "searches"
urlpatterns = [
    path("", campaigns.campaign_list, name="campaigns"),
    path("campaigns/new/", campaigns.NewSearch.as_view(), name="new-search"),
    path("campaigns/<int:pk>/", campaigns.overview, name="campaign"),
    path("campaigns/<int:pk>/progress/", campaigns.live_progress, name="progress"),
    path("campaigns/<int:pk>/curves/", campaigns.curves, name="curves"),
    path("campaigns/<int:pk>/cancel/", campaigns.steer, {"action": control.cancel}, name="cancel"),
    path("campaigns/<int:pk>/resume/", campaigns.steer, {"action": control.resume}, name="resume"),
    path("campaigns/<int:pk>/open-box/", campaigns.steer, {"action": control.open_box}, name="open-box"),
    path("campaigns/<int:pk>/rank-again/", campaigns.RankAgain.as_view(), name="rank-again"),
    path("models/", bundles.model_list, name="models"),
    path("models/new/", campaigns.NewTraining.as_view(), name="new-training"),
    path("models/<slug:sha256>/", bundles.model_page, name="model"),
    path("models/<slug:sha256>/map/", bundles.model_map, name="model-map"),
    path("events/", events.KnownEvents.as_view(), name="events"),
]
