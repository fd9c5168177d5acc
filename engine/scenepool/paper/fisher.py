"""Fisher vectors of names, in the paper's setting: PCA to half, two Gaussians, derivatives to the mean only."""

from dataclasses import dataclass

import numpy as np

from scenepool.arrays import Array, softmax, unit

GAUSSIANS = 2


@dataclass(frozen=True, eq=False)
class FisherEncoder:
    centre: Array
    components: Array
    """Dimensions x half as many."""
    weights: Array
    means: Array
    deviations: Array

    @classmethod
    def fit(cls, words: Array) -> "FisherEncoder":
        from sklearn.decomposition import PCA
        from sklearn.mixture import GaussianMixture

        pca = PCA(min(words.shape[1] // GAUSSIANS, len(words)), svd_solver="covariance_eigh").fit(words)
        mixture = GaussianMixture(GAUSSIANS, covariance_type="diag", random_state=0).fit(pca.transform(words))
        parts = pca.mean_, pca.components_.T, mixture.weights_, mixture.means_, np.sqrt(mixture.covariances_)
        return cls(*(part.astype(np.float32) for part in parts))

    def gradients(self, words: Array) -> Array:
        """Each word's share of a Fisher vector: its deviations from the Gaussians, weighted by its membership."""
        distances = (((words - self.centre) @ self.components)[:, None] - self.means) / self.deviations
        log_densities = -0.5 * (distances**2).sum(axis=2) - np.log(self.deviations).sum(axis=1)
        memberships = softmax(np.log(self.weights) + log_densities)
        return (distances * (memberships / np.sqrt(self.weights))[..., None]).reshape(len(words), -1)


def normalised(fisher_vectors: Array) -> Array:
    """The usual signed square root, then unit length (Perronnin et al. 2010)."""
    return unit(np.sign(fisher_vectors) * np.sqrt(np.abs(fisher_vectors)))
