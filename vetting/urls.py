from django.urls import include, path

from vetting import views

app_name = "vetting"
urlpatterns = [
    path("campaigns/<int:pk>/results/", views.results, name="results"),
    path("candidates/", views.candidate_list, name="candidates"),
    path("candidates.<slug:table_format>", views.download, name="download"),
    path("candidates/<slug:pk>/", views.candidate_page, name="candidate"),
    path("candidates/<slug:pk>/spectrograms/", views.spectrogram_plot, name="spectrograms"),
    path("campaigns/", include("vetting.injections.urls")),
]
