"""The `clusters` stage: k-means over skip-gram's unit vectors, for FCT's features.

The driver fits the centres to the commonest words; Beam workers assign every word. After a warm start, the
centres are those of the release's clusters, so that a cluster's number keeps its meaning.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import Dataset, Shard, open_dataset, publish_dataset
from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import SavedModel, read_model
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.transfers import SharedFolder, Written, receive, share_folder
from phrasemill.settings.parsing import ClusterSettings
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.workspace import layout
from phrasemill.workspace.lineage import start_folder

_FITTED_WORDS = 50_000
_WORDS_PER_SHARD = 100_000


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    unit: NDArray[np.float32] = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit


def _fit_centres(vectors: NDArray[np.float32], settings: ClusterSettings) -> NDArray[np.float32]:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    if len(vectors) < settings.count:
        cause = f"{settings.count} clusters cannot be made of {len(vectors)} words"
        raise PhrasemillError("clusters.count", cause, "lower it, or add text")
    # With several threads, the order of additions and so the result would depend on the machine.
    with threadpool_limits(1):
        fitted = KMeans(settings.count, max_iter=50, random_state=settings.seed).fit(_unit(vectors))
    return np.asarray(fitted.cluster_centers_, np.float32)


def _carried_centres(model: SavedModel, earlier: Dataset, settings: ClusterSettings) -> NDArray[np.float32]:
    """Where the commonest words of each earlier cluster now lie."""
    count = settings.count
    table = earlier.read().slice(0, max(_FITTED_WORDS, count))
    codes = model.vocabulary.codes(table["word"].to_pylist())
    clusters, vectors = table["cluster"].to_numpy()[codes >= 0], model.tensors["input"][codes[codes >= 0]]
    centres = np.zeros((count, vectors.shape[1]), np.float32)
    np.add.at(centres, clusters, _unit(vectors))
    centres /= np.maximum(np.bincount(clusters, minlength=count), 1)[:, None]
    return centres


@dataclass(eq=False)
class _AssignWords(ShardFn):
    weights: SharedFolder
    centres: NDArray[np.float32]

    def setup(self) -> None:
        super().setup()
        self._model = read_model(self.weights.local_path())

    def handle(self, shard: int) -> Written[Shard]:
        part = slice(shard * _WORDS_PER_SHARD, (shard + 1) * _WORDS_PER_SHARD)
        vectors, centres = _unit(self._model.tensors["input"][part]), self.centres
        closeness = vectors @ centres.T - np.square(centres).sum(axis=1) / 2
        table = pa.table({"word": self._model.vocabulary.words[part], "cluster": closeness.argmax(axis=1)})
        return self.job.write_shard(f"{shard:05}.parquet", table, schemas.CLUSTERS)


@beam.ptransform_fn
def AssignClusters(shards: Any, job: Job, weights: SharedFolder, centres: NDArray[np.float32]) -> Any:
    """A shard is the number of a slice of the vocabulary."""
    return shards | "Assign" >> beam.ParDo(_AssignWords(job, weights, centres))


def build_clusters(
    weights: Path, settings: ClusterSettings, folder: Path, earlier: Dataset | None = None
) -> Dataset:
    model = read_model(weights)
    vectors = model.tensors["input"]
    if earlier:
        centres = _carried_centres(model, earlier, settings)
    else:
        centres = _fit_centres(vectors[: max(_FITTED_WORDS, settings.count)], settings)
    job, slices = Job("clusters", __name__, folder), range(-(-len(vectors) // _WORDS_PER_SHARD))
    shards = receive(job.run(AssignClusters(job, share_folder(weights), centres), slices))
    return publish_dataset(folder, schemas.CLUSTERS, shards, details={"clusters": settings.count})


def run(clusters: ClusterSettings, start: WarmStartSettings | None) -> None:
    kept = start_folder(start) if start else None
    has_clusters = kept and (kept / layout.MODELS / "skipgram").is_dir()
    earlier = open_dataset(kept / layout.CLUSTERS, schemas.CLUSTERS) if kept and has_clusters else None
    print(build_clusters(layout.WEIGHTS / "skipgram", clusters, layout.CLUSTERS, earlier).summary())
