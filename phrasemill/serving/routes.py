"""The API. Handlers that compute are plain functions, which FastAPI runs in threads."""

import base64
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Request

from phrasemill.serving import shapes
from phrasemill.serving.editions import Served
from phrasemill.serving.following import State
from phrasemill.serving.maps import plane_positions
from phrasemill.serving.refusals import ErrorAnswer, Refusal
from phrasemill.text.normalization import normalize

router = APIRouter(responses={"4XX": {"model": ErrorAnswer, "description": "Refused, with the cause"}})


async def _state(request: Request) -> State:
    state: State = request.app.state.follower.state
    return state


Current = Annotated[State, Depends(_state)]


def _chosen(state: State, name: str | None) -> Served:
    """OpenAI's clients must name a model, so any name gets a server's only one."""
    models = state.edition.models
    if not name or (state.edition.takes_any_name and name not in models):
        return state.edition.default
    if name not in models:
        raise Refusal(404, "model_not_found", f"no model {name!r}; name one of {', '.join(models)}", "model")
    return models[name]


def _origin(served: Served) -> dict[str, Any]:
    return {"model": served.model.name, "release": served.release}


@router.post("/v1/embeddings")
def embeddings(asked: shapes.EmbeddingsRequest, state: Current) -> shapes.EmbeddingsAnswer:
    """A vector for each text, as OpenAI's API gives them."""
    served = _chosen(state, asked.model)
    if asked.dimensions not in (None, served.model.dimension):
        message = f"the model has {served.model.dimension} dimensions, and its vectors cannot be shortened"
        raise Refusal(400, "invalid_value", message, "dimensions")
    vectors = served.model.encode(asked.input, normalize=True)
    if asked.encoding_format == "base64":
        rows = [base64.b64encode(vector.tobytes()).decode() for vector in vectors.astype("<f4")]
    else:
        rows = vectors.tolist()
    words = sum(len(text.split()) for text in asked.input)
    return shapes.EmbeddingsAnswer(
        **_origin(served),
        data=[shapes.Embedding(index=index, embedding=row) for index, row in enumerate(rows)],
        usage=shapes.Usage(prompt_tokens=words, total_tokens=words),
        space=served.space,
        without_vector=np.flatnonzero(~vectors.any(axis=1)).tolist(),
    )


def _entry(state: State, served: Served) -> shapes.ModelEntry:
    model, changes = served.model, state.edition.changes
    return shapes.ModelEntry(
        id=model.name,
        created=int(changes.created.timestamp()) if changes else 0,
        release=served.release,
        space=served.space,
        kind=model.kind,
        dimension=model.dimension,
        words=len(model.listed_rows),
        phrases=len(model.inventory),
        examples=served.examples,
    )


@router.get("/v1/models")
async def models(state: Current) -> shapes.ModelsAnswer:
    """The models that are served."""
    entries = [_entry(state, served) for served in state.edition.models.values()]
    return shapes.ModelsAnswer(release=state.edition.default.release, data=entries)


@router.get("/v1/models/{name}")
async def model(name: str, state: Current) -> shapes.ModelEntry:
    """The model that a request with this name gets."""
    return _entry(state, _chosen(state, name))


@router.post("/v1/similar")
def similar(asked: shapes.SimilarRequest, state: Current) -> shapes.SimilarAnswer:
    """The words and phrases nearest to a text."""
    served, text = _chosen(state, asked.model), normalize(asked.text)
    options = asked.model_dump(include={"count", "among", "threshold", "overlap", "variants"})
    found = served.model.most_similar(text, **options)
    positions = [None] * len(found)
    if asked.positions and found:
        vectors = served.model.encode([text, *(neighbour.text for neighbour in found)], normalize=True)
        positions = plane_positions(vectors)[1:].tolist()
    return shapes.SimilarAnswer(
        **_origin(served),
        text=text,
        unknown_words=served.model.unknown_words(text),
        neighbours=[
            shapes.Neighbour(text=neighbour.text, similarity=neighbour.similarity, position=position)
            for neighbour, position in zip(found, positions, strict=True)
        ],
    )


@router.post("/v1/explain")
def explain(asked: shapes.ExplainRequest, state: Current) -> shapes.ExplainAnswer:
    """Each word's part in a text's vector."""
    served, text = _chosen(state, asked.model), normalize(asked.text)
    words = [*map(shapes.Word.model_validate, served.model.explain(text))]
    return shapes.ExplainAnswer(**_origin(served), text=text, words=words)


@router.post("/v1/match")
def match(asked: shapes.MatchRequest, state: Current) -> shapes.MatchAnswer:
    """Each term's best entries in the server's dictionary, or among the request's candidates."""
    served = _chosen(state, asked.model)
    matcher = served.model.matcher(asked.candidates) if asked.candidates else served.matcher()
    if matcher is None:
        message = "the server has no dictionary; send candidates, or start it with --dictionary"
        raise Refusal(400, "no_dictionary", message, "candidates")
    found = matcher.match(asked.terms, asked.count, threshold=asked.threshold)
    results = [
        shapes.TermMatches(term=term, matches=[*map(shapes.Match.model_validate, matches)])
        for term, matches in zip(asked.terms, found, strict=True)
    ]
    return shapes.MatchAnswer(**_origin(served), results=results)


@router.post("/v1/search")
def search(asked: shapes.SearchRequest, state: Current) -> shapes.SearchAnswer:
    """The documents that fit a query best, by the cosine fused with BM25."""
    if not state.searcher:
        raise Refusal(404, "no_index", "the server has no index; start it with --index")
    hits = [
        shapes.Hit(
            **hit._replace(text=hit.text[: asked.characters])._asdict(),
            is_cut=len(hit.text) > asked.characters,
        )
        for hit in state.searcher.index.search(asked.query, asked.count)
    ]
    return shapes.SearchAnswer(**_origin(state.searcher.served), query=asked.query, hits=hits)


@router.get("/v1/release")
async def release(state: Current) -> shapes.ReleaseAnswer:
    """What changed in this release. Both fields are null for a model outside a release."""
    return shapes.ReleaseAnswer(release=state.edition.default.release, changes=state.edition.changes)


@router.get("/health")
async def health(request: Request, state: Current) -> shapes.Health | shapes.Liveness:
    """Always 200: a degraded server answers too, from what it loaded earlier."""
    liveness = shapes.Liveness(status="degraded" if state.problems else "ok")
    if not request.state.is_admitted:
        return liveness
    searcher, default = state.searcher, state.edition.default
    return shapes.Health(
        **_origin(default),
        status=liveness.status,
        space=default.space,
        models=[*state.edition.models],
        index=searcher and shapes.IndexHealth(**_origin(searcher.served), documents=len(searcher.index)),
        dictionary=request.app.state.dictionary_ids,
        problems=[*state.problems],
    )
