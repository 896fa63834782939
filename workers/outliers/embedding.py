"""Laying training features out in two dimensions with UMAP. Searches never come here."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

NEIGHBOURS = 15
MIN_DISTANCE = 0.25


def embed(latent: NDArray[np.float32], *, seed: int) -> NDArray[np.float32]:
    """(n, 2) map positions of (n, features) points."""
    import umap  # takes many seconds, so only when there is a map to fit

    neighbours = min(NEIGHBOURS, len(latent) - 1)
    # Exact neighbours of this many points are quicker than compiling UMAP's approximate search.
    distances, indices = NearestNeighbors(n_neighbors=neighbours).fit(latent).kneighbors(latent)
    mapper = umap.UMAP(
        n_neighbors=neighbours,
        min_dist=MIN_DISTANCE,
        precomputed_knn=(indices, distances.astype(np.float32)),
        init="pca",
        random_state=seed,
        n_jobs=1,
    )
    with warnings.catch_warnings(action="ignore"):  # of `transform`, which is never called, and of defaults
        return mapper.fit_transform(latent).astype(np.float32)
