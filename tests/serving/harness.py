"""Toy releases, and a real server on a loopback port."""

import threading
from contextlib import contextmanager

import numpy as np
import requests

from phrasemill.model.folder import save_model
from phrasemill.model.inventory import Inventory, save_inventory
from phrasemill.model.package import add_checksums
from phrasemill.retraining.drift import Change, Drift, Move, Turnover, write_drift
from phrasemill.retraining.record import Release
from phrasemill.serving.app import address_of, listen, make_server
from phrasemill.serving.following import Follower
from phrasemill.serving.guard import Access
from phrasemill.storage.files import write_json
from tests.model.toy import PHRASES, pieces_and_vectors, tensors_of, words_and_vectors

TOKEN = "a-token-for-the-tests"
MARKUP = "<img src=x onerror=alert(1)>"
DOCUMENTS = [
    ("wars", "The rebellion was a military battle."),
    ("cars", f"A blue truck is a vehicle. {MARKUP}"),
    (MARKUP, "The hospital and the doctors. " * 20 + "Dessert."),
]
_KINDS = {"tree-fct": "tree-fct", "domain": "pieces"}


def make_release(releases, name, base="v1", models=("tree-fct",)):
    """Each release's vectors differ a little from every other's."""
    number, folder = int(name[1:]), releases / name
    phrases = [*PHRASES, f"armed {MARKUP} battle"]
    for model in models:
        path, kind = folder / "models" / model, _KINDS.get(model, "additive")
        vocabulary, vectors = pieces_and_vectors() if kind == "pieces" else words_and_vectors()
        vectors = vectors + np.random.default_rng(number).normal(0, 0.02, vectors.shape).astype(np.float32)
        tensors, info = tensors_of(kind, vocabulary, vectors), {"space": f"{base} {model}"}
        save_model(path, name=model, kind=kind, vocabulary=vocabulary, tensors=tensors, info=info)
        save_inventory(path, Inventory(phrases, [5] * len(phrases), [0.5] * len(phrases)))
        add_checksums(path)
    previous = f"v{number - 1}" if number > 1 else None
    release = Release(
        name=name,
        created="2026-01-02T03:04:05Z",
        corpus={},
        outside={},
        previous=previous,
        start=previous,
        base=base,
        notes=[MARKUP],
    )
    drift = Drift(
        release=name,
        previous=previous,
        terms={
            "new words": Turnover(count=3, commonest={"dessert": 9, MARKUP: 5, "1999": 2}),
            "vanished words": Turnover(count=1, commonest={"removed": 7}),  # as 0.1.0 wrote it
        },
        moved={model: [Move(term="oil", cosine=0.8, before=["car"], after=[MARKUP])] for model in models},
        scores={model: {"pairs": Change(before=50, after=52.5)} for model in models},
    )
    write_json(folder / "release.json", release.model_dump(mode="json"))
    write_drift(folder, drift, release)
    return folder


def switch(releases, name):
    (releases / ".next").symlink_to(name)
    (releases / ".next").replace(releases / "current")


class Client(requests.Session):
    def __init__(self, address, follower):
        super().__init__()
        self.address, self.follower, self.trust_env = address, follower, False

    def request(self, method, path, **options):
        return super().request(method, self.address + path, timeout=60, **options)

    def ask(self, route, **body):
        response = self.post(f"/v1/{route}", json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def health(self):
        return self.get("/health").json()


@contextmanager
def serving(model, index=None, dictionary=None, access=None):
    """`access` may be that of any address. The socket is on loopback all the same."""
    follower = Follower(model, index, dictionary)
    server = make_server(follower, access or Access())
    with listen(Access(), 0) as listener, Client(address_of(listener), follower) as client:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()
