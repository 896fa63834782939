"""The two ways of training a model."""

from dataclasses import dataclass

from workers.networks.settings import RecipeName
from workers.spectrograms.settings import PAPER_VIEWS, ViewSettings


@dataclass(frozen=True)
class Recipe:
    views: ViewSettings
    epochs: int
    training_batch: int
    scoring_batch: int
    calibration_copies: (
        int  # windows of each event, beyond the centred one, that calibrate the outlier scores
    )
    gram_floor: float  # smallest denominator of a Gram deviation, over the layer's typical bound
    catch_all_is_known: bool  # whether resembling None_of_the_Above makes a window ordinary


RECIPES: dict[RecipeName, Recipe] = {
    "compact": Recipe(
        views=ViewSettings(),
        epochs=20,
        training_batch=64,
        scoring_batch=32,
        calibration_copies=2,
        gram_floor=0.1,
        catch_all_is_known=False,
    ),
    "paper": Recipe(
        views=PAPER_VIEWS,
        epochs=20,
        training_batch=32,
        scoring_batch=2,  # the 26 feature maps and a Gram matrix take about 150 MB a picture
        calibration_copies=0,
        gram_floor=1e-6,
        catch_all_is_known=True,
    ),
}
