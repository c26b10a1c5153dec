"""Fuzzy c-means as a scikit-learn estimator."""

import warnings
from dataclasses import fields
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzyseg.clustering.fitting import fit
from fuzzyseg.clustering.samples import Samples
from fuzzyseg.masked_arrays import hidden_entries
from fuzzyseg.settings.clustering import DEFAULT, FitSettings
from fuzzyseg.settings.errors import FuzzysegError, SettingError
from fuzzyseg.settings.rules import Settings

_DTYPES = [np.float64, np.float32, np.uint8, np.uint16]
_SORTED_UP_TO = 2048

Seed = int | np.random.RandomState | None


def _seed_from(random_state: Seed) -> int:
    """The seed that a scikit-learn ``random_state`` stands for."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def options_of(estimator: BaseEstimator, settings: type[Settings]) -> dict[str, Any]:
    """The values that an estimator has for these settings, two of which go by scikit-learn's names."""
    own = {"clusters": estimator.n_clusters, "seed": _seed_from(estimator.random_state)}
    return {item.name: getattr(estimator, item.name, item.default) for item in fields(settings)} | own


class FuzzyCMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Fuzzy c-means clustering of any table, as a scikit-learn estimator.

    The parameters are the options of ``fuzzyseg segment``, with ``n_clusters`` and ``random_state`` for
    ``clusters`` and ``seed``. They are checked by `fit`.

    Parameters
    ----------
    n_clusters : int, default 3
        The number of clusters, from 1 to 255.
    fuzziness : float, default 2.0
        The exponent m, above 1. The nearer it is to 1, the nearer memberships are to 0 or 1.
    distance : {"euclidean", "mahalanobis", "gustafson-kessel", "gath-geva"}, default "euclidean"
        The distance to a cluster. All but the first give each cluster a covariance.
    shrinkage : float, optional
        The share of the pooled covariance in each cluster's, from 0 to 1. By default, it is 0.9 for
        Mahalanobis, 0.25 for Gustafson-Kessel and 0.5 for Gath-Geva.
    init : str or array of shape (n_clusters, n_features), default "kmeans++"
        How the first centres are chosen: "kmeans++", "random", or one of the searches "firefly", "genetic",
        "bbo" and "cooperative". From an array of centres, the iteration starts with no warm-up.
    max_iter : int, default 1000
        The most iterations.
    tol : float, default 1e-4
        The fit stops when the centres are this near their limit, in standard deviations of the data.
        With 0, it runs ``max_iter`` plain iterations.
    random_state : int, RandomState or None, default 0
        The seed of every random draw.
    population : int, default 30
        For the searches, the candidates in a generation.
    generations : int, default 30
        For the searches, the number of generations.
    first_generation : {"kmeans++", "uniform"}, default "kmeans++"
        For the searches, how the first candidates are drawn.
    alpha : float, default 0.1
        For the firefly search, the size of the random step.
    beta : float, default 1.0
        For the firefly search, the attractiveness at distance 0.
    gamma : float, default 1.5
        For the firefly search, the light absorption.
    mutation_rate : float, default 0.15
        For the genetic and BBO searches, the chance that a coordinate mutates.
    mutation_strength : float, default 0.1
        For the genetic and BBO searches, the deviation of a mutation, as a share of the value range.
    immigration, emigration : float, default 1.0
        For the BBO search, the highest immigration and emigration rates.
    cooperation : {"relay", "islands"}, default "relay"
        For the cooperative search, whether the three searches take turns or each keeps a part of the population.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres, ordered by the sum of their features.
    labels_ : ndarray of shape (n_samples,)
        Each sample's cluster of highest membership, from 0.
    covariances_ : ndarray of shape (n_clusters, n_features, n_features), or None
        None for the Euclidean distance.
    objective_ : float
        The sum that the fit minimises.
    validity_ : dict
        The indices ``xie_beni``, ``partition_coefficient`` and ``partition_entropy``.
    n_iter_ : int
        The iterations over all samples, without those of the warm-up.
    converged_ : bool
        Whether the fit reached ``tol``.

    Examples
    --------
    >>> from fuzzyseg import FuzzyCMeans
    >>> model = FuzzyCMeans(n_clusters=2).fit([[0.0], [1.0], [9.0], [10.0]])
    >>> model.labels_.tolist()
    [0, 0, 1, 1]
    >>> model.predict_proba([[0.5], [5.0]]).round(2).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """

    def __init__(
        self,
        n_clusters: int = DEFAULT.clusters,
        *,
        fuzziness: float = DEFAULT.fuzziness,
        distance: str = DEFAULT.distance,
        shrinkage: float | None = DEFAULT.shrinkage,
        init: str | ArrayLike = DEFAULT.init,
        max_iter: int = DEFAULT.max_iter,
        tol: float = DEFAULT.tol,
        random_state: Seed = DEFAULT.seed,
        population: int = DEFAULT.population,
        generations: int = DEFAULT.generations,
        first_generation: str = DEFAULT.first_generation,
        alpha: float = DEFAULT.alpha,
        beta: float = DEFAULT.beta,
        gamma: float = DEFAULT.gamma,
        mutation_rate: float = DEFAULT.mutation_rate,
        mutation_strength: float = DEFAULT.mutation_strength,
        immigration: float = DEFAULT.immigration,
        emigration: float = DEFAULT.emigration,
        cooperation: str = DEFAULT.cooperation,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.distance = distance
        self.shrinkage = shrinkage
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.population = population
        self.generations = generations
        self.first_generation = first_generation
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.mutation_rate = mutation_rate
        self.mutation_strength = mutation_strength
        self.immigration = immigration
        self.emigration = emigration
        self.cooperation = cooperation

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of a table.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Finite numbers. In a masked array, a row with a masked value is left out and gets the label -1.
        y : None
            Ignored.
        sample_weight : array of shape (n_samples,), optional
            A weight of 2 equals a repeated row.

        Returns
        -------
        self : FuzzyCMeans

        Raises
        ------
        FuzzysegError
            If a parameter or a weight is out of range, or there are fewer distinct rows than clusters.

        Warns
        -----
        ConvergenceWarning
            If the fit has not converged, or two centres coincide.

        Examples
        --------
        >>> FuzzyCMeans(n_clusters=1).fit([[0], [4]], sample_weight=[3, 1]).cluster_centers_.round(3).tolist()
        [[1.0]]
        """
        options = options_of(self, FitSettings)
        given = None if isinstance(self.init, str) else check_array(options.pop("init"))
        settings = FitSettings(**options)
        hidden = hidden_entries(X)
        rows = validate_data(self, X if hidden is None else np.ma.filled(X, 0), dtype=_DTYPES)
        if len(rows) < settings.clusters:
            raise FuzzysegError(f"n_samples={len(rows)} is too few for n_clusters={settings.clusters}")
        if given is not None and given.shape != (settings.clusters, rows.shape[1]):
            raise SettingError(f"init must have shape {(settings.clusters, rows.shape[1])}; got {given.shape}")

        weights = _checked_weights(sample_weight, len(rows))
        if hidden is not None:
            is_whole = ~hidden.any(axis=1)
            weights = _checked_weights(np.where(is_whole, 1.0 if weights is None else weights, 0.0), len(rows))
        weights, heaviest = _at_most_one(weights)
        table, table_weights, places = _condensed(rows, weights)
        samples = Samples.from_rows(table, table_weights)
        start = None if given is None else samples.frame.to_unit(given)
        result = fit(samples, settings, start, warm_up=given is None)
        for message in result.warnings:
            warnings.warn(message, ConvergenceWarning, stacklevel=2)

        self.model_ = model = result.model
        assignment = model.assign(samples)
        self.cluster_centers_ = model.centers
        labels = model.nearest(rows) if places is None else assignment.labels[places]
        self.labels_ = labels.astype(np.int32)
        if hidden is not None:
            self.labels_[~is_whole] = -1
        self.objective_, self.validity_ = heaviest * assignment.objective, assignment.validity
        self.n_iter_, self.converged_ = result.iterations, result.converged
        covariances = model.metric.covariances
        self.covariances_ = covariances * model.frame.scale**2 if covariances.size else None
        self._n_features_out = settings.clusters
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """Give each row its cluster of highest membership.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Finite numbers, with the features that `fit` was given.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Clusters count from 0.

        Raises
        ------
        NotFittedError
            If `fit` has not been called.
        ValueError
            If ``X`` has other features, or values that are not finite.

        Examples
        --------
        >>> model = FuzzyCMeans(n_clusters=2).fit([[0], [1], [9], [10]])
        >>> model.predict([[2], [8]]).tolist()
        [0, 1]
        """
        rows = self._rows(X)
        return self.model_.nearest(rows).astype(np.int32)

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Give each row its membership of each cluster.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Finite numbers, with the features that `fit` was given.

        Returns
        -------
        memberships : ndarray of shape (n_samples, n_clusters)
            Each row sums to 1.

        Raises
        ------
        NotFittedError
            If `fit` has not been called.
        ValueError
            If ``X`` has other features, or values that are not finite.

        Examples
        --------
        >>> model = FuzzyCMeans(n_clusters=2).fit([[0], [1], [9], [10]])
        >>> model.predict_proba([[5]]).round(2).tolist()
        [[0.5, 0.5]]
        """
        rows = self._rows(X)
        return self.model_.probabilities(rows)

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Give the memberships of `predict_proba`, as features for a later step of a pipeline.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Finite numbers, with the features that `fit` was given.

        Returns
        -------
        memberships : ndarray of shape (n_samples, n_clusters)
            Each row sums to 1.

        Raises
        ------
        NotFittedError
            If `fit` has not been called.
        ValueError
            If ``X`` has other features, or values that are not finite.

        Examples
        --------
        >>> model = FuzzyCMeans(n_clusters=2).fit([[0], [1], [9], [10]])
        >>> model.transform([[2], [5], [8]]).shape
        (3, 2)
        """
        return self.predict_proba(X)

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Measure how well the clusters fit some rows.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Finite numbers, with the features that `fit` was given.
        y : None
            Ignored.
        sample_weight : array of shape (n_samples,), optional
            A weight of 2 equals a repeated row.

        Returns
        -------
        score : float
            The objective on ``X``, negated so that higher is better.

        Raises
        ------
        NotFittedError
            If `fit` has not been called.
        ValueError
            If ``X`` has other features, or values that are not finite.

        Examples
        --------
        >>> model = FuzzyCMeans(n_clusters=2).fit([[0], [1], [9], [10]])
        >>> model.score([[1]]) > model.score([[5]])
        True
        """
        rows = self._rows(X)
        weights, heaviest = _at_most_one(_checked_weights(sample_weight, len(rows)))
        return -heaviest * self.model_.assign(self.model_.samples(rows, weights)).objective

    def _rows(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        if hidden_entries(X) is not None:
            raise FuzzysegError("rows with masked values have no cluster; leave them out with numpy.ma.compress_rows")
        return validate_data(self, X, dtype=_DTYPES, reset=False)


def _checked_weights(sample_weight: ArrayLike | None, count: int) -> NDArray | None:
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,) or weights.min() < 0 or not weights.any():
        raise FuzzysegError(f"sample_weight must be {count} weights, none negative and not all zero")
    return weights


def _at_most_one(weights: NDArray | None) -> tuple[NDArray | None, float]:
    """The weights over the heaviest, and that one. Only the objective depends on their unit, but float32 is narrow."""
    return (None, 1.0) if weights is None else (weights / weights.max(), float(weights.max()))


def _condensed(rows: NDArray, weights: NDArray | None) -> tuple[NDArray, NDArray | None, NDArray | slice | None]:
    """Drop weightless rows and, where that is cheap, merge repeats, so that row order plays no part.

    The third result picks each given row's place in the table, and is None if some have none.
    """
    if weights is not None and not weights.all():
        return *_condensed(rows[weights > 0], weights[weights > 0])[:2], None
    if len(rows) > _SORTED_UP_TO:
        return rows, weights, slice(None)
    order, places = np.lexsort(rows.T), np.empty(len(rows), np.intp)
    rows = rows[order]
    is_new = np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)])
    places[order] = is_new.cumsum() - 1
    return rows[is_new], np.bincount(places, weights), places
