"""River's k-means on entity windows: peer groups, the distance from one's group, and a change of group.

A host's peer group is the cluster that most of its windows fall in; the detectors let it borrow that group's
baselines. With fewer kinds of host than clusters, a group is only a level of activity.
"""

import math
from collections import OrderedDict
from typing import Any

import numpy as np
from river import cluster

from streamer.features.layout import WIDTH
from streamer.kernels import Array
from streamer.learners.windowed import WindowLearner, sampled, window_measure

CLUSTERS = 8
_STEP = 0.02
_APART = 0.3  # the first windows that lie this far from each other become the centres
_UNPLACED = 100.0
_VISITS_KEEP = 0.99


def usual_cluster(visits: list[float]) -> int:
    return visits.index(max(visits))


class KMeans(WindowLearner):
    name = "kmeans"
    measures = (window_measure("peer-group", "its peer group has about {expected_level}"),)
    sampled_only = True

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale)
        self.model = cluster.KMeans(n_clusters=CLUSTERS, halflife=_STEP)
        self.visits: OrderedDict[int, list[float]] = OrderedDict()  # by entity, the least recently seen first
        self.regrouped: dict[int, int] = {}  # since the engine last asked
        self._place(np.full((CLUSTERS, WIDTH), _UNPLACED))

    def centres(self) -> Array:
        return np.array([[centre[feature] for feature in range(WIDTH)] for centre in self.model.centers.values()])

    def judge(self, windows: Array, raw: Array, expected: Array) -> None:
        for i, entity, learn, vector in sampled(windows):
            centres = [tuple(centre.values()) for centre in self.model.centers.values()]
            distances = [math.dist(vector.values(), centre) for centre in centres]  # a fifth of `predict_one`'s time
            nearest = distances.index(min(distances))
            visits = self.visits.get(entity, [0.0] * CLUSTERS)
            home = usual_cluster(visits) if any(visits) else nearest
            if centres[home][0] != _UNPLACED:
                change = math.log((max(visits) + 1) / (visits[nearest] + 1))
                raw[i], expected[i] = 15 * distances[home] + change, centres[home]
            if learn:
                self._visit(entity, visits, self._learn(vector, distances[nearest]))

    def _learn(self, vector: dict[int, float], distance: float) -> int:
        centres = self.model.centers
        if centres[CLUSTERS - 1][0] == _UNPLACED and distance > _APART:
            centres[next(number for number, centre in centres.items() if centre[0] == _UNPLACED)].update(vector.items())
        return self.model.learn_predict_one(vector)

    def _visit(self, entity: int, earlier: list[float], nearest: int) -> None:
        visits = [count * _VISITS_KEEP for count in earlier]
        visits[nearest] += 1
        self.visits[entity] = visits
        self.visits.move_to_end(entity)
        self.regrouped[entity] = usual_cluster(visits) + 1
        if len(self.visits) > (1 << 16) * self.scale:
            self.regrouped.pop(self.visits.popitem(last=False)[0], None)

    def _place(self, centres: Array) -> None:
        for centre, values in zip(self.model.centers.values(), centres.tolist(), strict=True):
            centre.update(enumerate(values))

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | {
            "centres": self.centres(),
            "entities": np.array(list(self.visits), np.int64),
            "visits": np.array(list(self.visits.values())).reshape(-1, CLUSTERS),
            "regrouped": np.array(list(self.regrouped.items()), np.int64).reshape(-1, 2),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        super().restore(saved)
        self._place(saved["centres"])
        self.visits = OrderedDict(zip(saved["entities"].tolist(), saved["visits"].tolist(), strict=True))
        self.regrouped = dict(saved["regrouped"].tolist())
