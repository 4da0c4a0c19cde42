"""One run of `phrasemill retrain`, in the current workspace."""

import sys
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.sources.fingerprint import refresh_corpus
from phrasemill.retraining import store
from phrasemill.retraining.inputs import Inputs
from phrasemill.retraining.record import Release
from phrasemill.settings import Settings
from phrasemill.settings.file import check_inputs_are_safe, load_settings
from phrasemill.settings.pinning import pin
from phrasemill.settings.retraining import NEW_BASE, GateSettings
from phrasemill.teacher import find_teacher
from phrasemill.workspace import layout
from phrasemill.workspace.upgrade import check_nothing_is_frozen, upgrade


class Result(NamedTuple):
    outcome: Literal["promoted", "unchanged", "rejected"]
    message: str
    release: Release  # the one that was made, or that already answers the input
    quarantined: Sequence[str] = ()
    removed: Sequence[str] = ()


def _say(message: str) -> None:
    print(f"retrain: {message}", file=sys.stderr, flush=True)


def retrain(reproduce: Callable[[int], None], *, fresh: bool = False) -> Result:
    """`reproduce` runs the pipeline. It is given the lock's descriptor, for its process to hold too.

    With `fresh`, a candidate is made whatever has changed, and takes nothing from an earlier release.
    """
    with store.locked() as lock:
        for change in upgrade():
            _say(change)
        check_nothing_is_frozen()
        if resumed := store.complete_promotion():
            _say(f"finished the promotion of {resumed.name}, which was interrupted")
        settings = load_settings(layout.PARAMS)
        check_inputs_are_safe(settings, layout.PARAMS.parent)
        refresh_corpus(settings.corpus, must_answer=True)
        inputs, current = Inputs.of(_afresh(settings) if fresh else settings), store.current_release()
        if not fresh and (settled := inputs.settled_by(current, store.all_releases())):
            result = _promoted(resumed) if resumed else _unchanged(settled, current)
        else:
            result = _try_candidate(inputs, current, lambda: reproduce(lock))
        return result._replace(removed=store.prune(load_settings(layout.PARAMS)))


def _afresh(settings: Settings) -> Settings:
    """A rotation onto the base would be fitted to vectors of the old text, so this starts a space too."""
    sections = {
        "warm_start": settings.warm_start.model_copy(update={"enabled": False}),
        "releases": settings.releases.model_copy(update={"base": NEW_BASE}),
    }
    return settings.model_copy(update=sections)


def _promoted(release: Release) -> Result:
    message = f"{release.name} is now current; its training was {release.training}"
    if release.previous and release.base == release.name:
        message += ", and it starts a new space, so index again"
    return Result("promoted", message, release)


def _unchanged(settled: Release, current: Release | None) -> Result:
    fate = "is current" if settled == current else "was rolled back" if settled.passed else "was rejected"
    reasons = "".join(f"; {reason}" for reason in settled.reasons[:1])
    return Result("unchanged", f"nothing has changed since {settled.name}, which {fate}{reasons}", settled)


def _try_candidate(inputs: Inputs, current: Release | None, reproduce: Callable[[], None]) -> Result:
    # A run with nothing to do need not wait for these to load.
    from phrasemill.retraining.candidate import Candidate
    from phrasemill.retraining.gate import Gate
    from phrasemill.retraining.provenance import Plan, starting_from

    kept = store.all_releases()
    base = _base(inputs.settings, current, kept)
    gate = Gate.of(inputs.settings.gate, inputs.settings.evaluation)
    if inputs.settings.domain_models and (teacher := inputs.settings.domain.teacher):
        find_teacher(teacher)  # The pipeline would go on without it, but a release must have every model.
    if current and (changes := inputs.changes(current)):
        _say(f"changed since {current.name}: {', '.join(changes)}")
    start = _start(inputs, current, kept)
    pin(layout.PARAMS, "warm_start.release", start)
    plan = Plan.of(starting_from(inputs.settings, start))
    # Listed now: a file that arrives or changes during the run must still be new to the next one.
    _say(f"the corpus has {len(plan.inputs.files):,} files")
    try:
        reproduce()
    except PhrasemillError:
        if not (release := Candidate(plan.inputs, gate, current, base, kept).publish_unreadable()):
            raise
    else:
        _say("aligning and judging the candidate")
        release = Candidate(plan.as_run(), gate, current, base, kept).publish()
    for line in [*release.notes, *release.reasons]:
        _say(line)
    if store.complete_promotion():
        return _promoted(release)
    return _rejected(release, current, inputs.settings.gate)


def _rejected(release: Release, current: Release | None, gate: GateSettings) -> Result:
    stays = f"{current.name} stays current" if current else "there is no current release"
    message = f"{release.name} was rejected, and {stays}"
    if offenders := release.offenders if gate.quarantine else {}:
        pin(layout.PARAMS, "corpus.quarantine", load_settings(layout.PARAMS).corpus.quarantine | offenders)
        _say(f"added to corpus.quarantine: {', '.join(offenders)}")
        message += "; whatever the gate's limits, files in corpus.quarantine are skipped until they change"
    blamed = {reason.partition(":")[0] for reason in release.reasons}
    if blamed < set(gate.models or release.models):
        message += f"; if you do not serve {', '.join(sorted(blamed))}, list only the others in gate.models"
    return Result("rejected", message, release, list(offenders))


def _base(settings: Settings, current: Release | None, kept: Sequence[Release]) -> Release | None:
    """A lost pin must not start another space, so without one it is that of the latest promoted release."""
    promoted = {release.name: release for release in kept if release.passed}
    latest = current or next(reversed(promoted.values()), None)
    name = settings.releases.base or (latest.base if latest else NEW_BASE)
    if name != NEW_BASE and name not in promoted:
        remedy = f"restore {layout.RELEASES / name}; or set this to {NEW_BASE}, and index again"
        raise PhrasemillError("releases.base", f"no promoted release {name} is kept", remedy)
    return promoted.get(name)


def _start(inputs: Inputs, current: Release | None, kept: Sequence[Release]) -> str | None:
    if not (current and inputs.settings.warm_start.enabled):
        return None
    if changed := inputs.needs_fresh_start(current):
        _say(f"training afresh, because of {', '.join(changed)}")
        return None
    # With no new text, the current release's own start gives its weights again, and DVC reruns no training.
    is_same_text = not any(change.startswith(("the corpus", "corpus.")) for change in inputs.changes(current))
    if is_same_text and current.start in (None, *(release.name for release in kept)):
        return current.start
    return current.name
