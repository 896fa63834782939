from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "gwweb"

    def ready(self) -> None:
        # Makes this the Celery app that the other apps' tasks are sent through.
        import gwweb.celery  # noqa: F401
