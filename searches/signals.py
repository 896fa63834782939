"""How the apps that `searches` does not know hear of its campaigns."""

from django.dispatch import Signal

campaign_finished = Signal()  # sent with `campaign`, once its results are committed
