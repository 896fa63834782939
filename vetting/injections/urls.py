from django.urls import path

from vetting.injections import views

urlpatterns = [
    path("inject/", views.NewInjections.as_view(), name="new-injections"),
    path("inject/preview/", views.preview, name="injection-preview"),
    path("<int:pk>/efficiency/", views.efficiency, name="efficiency"),
    path("<int:pk>/efficiency/<slug:plot>/", views.scatter_plot, name="injection-plot"),
    path("<int:pk>/injections/", views.injection_list, name="injections"),
    path("<int:pk>/injections.<slug:table_format>", views.download, name="injection-table"),
    path("<int:pk>/injections/<int:number>/", views.injection_page, name="injection"),
    path(
        "<int:pk>/injections/<int:number>/spectrograms/",
        views.spectrogram_plot,
        name="injection-spectrograms",
    ),
]
