"""The two ways of training a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workers.networks.scores import NO_GLITCH, NONE_OF_THE_ABOVE
from workers.networks.settings import RecipeName
from workers.outliers.roles import ClassRoles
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
    quiet_head_start: float  # in logits; a doubtful window is judged against No_Glitch's Gram bounds
    bounds_include_mistakes: bool  # whether misclassified training pictures widen their class's Gram bounds

    def roles(self, classes: Sequence[str]) -> ClassRoles:
        names = np.array(classes)
        quiet = names == NO_GLITCH
        known = (names != NONE_OF_THE_ABOVE) | self.catch_all_is_known
        return ClassRoles(known, quiet, (quiet * self.quiet_head_start).astype(np.float32))


RECIPES: dict[RecipeName, Recipe] = {
    "compact": Recipe(
        views=ViewSettings(),
        epochs=20,
        training_batch=64,
        scoring_batch=32,
        calibration_copies=3,
        gram_floor=0.3,
        catch_all_is_known=False,
        quiet_head_start=4,
        bounds_include_mistakes=False,
    ),
    "paper": Recipe(
        views=PAPER_VIEWS,
        epochs=20,
        training_batch=32,
        scoring_batch=2,  # the 26 feature maps and a Gram matrix take about 150 MB a picture
        calibration_copies=0,
        gram_floor=1e-6,
        catch_all_is_known=True,
        quiet_head_start=0,
        bounds_include_mistakes=True,
    ),
}
