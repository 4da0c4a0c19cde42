"""From a workspace that has run to a candidate release: copied, aligned, judged and described."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import MANIFEST, open_dataset
from phrasemill.model.folder import ROTATION, read_model, save_model
from phrasemill.model.model import load
from phrasemill.model.package import CARD_FILE, LISTING_FILES, add_checksums
from phrasemill.model.tensors import Floats
from phrasemill.retraining import new_text, store
from phrasemill.retraining.alignment import align
from phrasemill.retraining.documents import Documents
from phrasemill.retraining.drift import measure_drift, write_drift
from phrasemill.retraining.gate import Gate, unjudged
from phrasemill.retraining.inputs import Inputs
from phrasemill.retraining.record import Alignment, Release
from phrasemill.retraining.shrinkage import check_shrinkage
from phrasemill.storage.files import copy_file, value_digest, write_text
from phrasemill.workspace import layout

_KEPT_FILES = (
    *(folder / MANIFEST for folder in (layout.DOCUMENTS, layout.PARSED, layout.VOCABULARY)),
    layout.RESULTS / "metrics.json",
    Path("dvc.lock"),
)


def _copy(path: Path, draft: Path) -> None:
    """Never a link: the workspace's files are DVC's to replace."""
    copy_file(path, draft / path)


def _copy_model(folder: Path, draft: Path, rotation: Floats | None, base: str, space: str) -> None:
    if rotation is None:
        for path in folder.iterdir():
            _copy(path, draft)
        return
    saved = read_model(folder)
    save_model(
        draft / folder,
        name=saved.name,
        kind=saved.kind,
        vocabulary=saved.vocabulary,
        tensors={**saved.tensors, ROTATION: rotation},
        info={**saved.info, "base": base, "space": space},
    )
    for path in filter(Path.exists, (folder / name for name in LISTING_FILES)):
        _copy(path, draft)
    add_checksums(draft / folder)
    card = (folder / CARD_FILE).read_text(encoding="utf-8")
    write_text(
        draft / folder / CARD_FILE, f"{card}\nIts vectors are turned into the space of release {base}.\n"
    )


@dataclass(frozen=True)
class Candidate:
    inputs: Inputs
    gate: Gate
    current: Release | None
    base: Release | None  # None to start a space
    kept: Sequence[Release]

    def publish(self) -> Release:
        """Judge the workspace's models, and keep them whatever the verdict."""
        settings, (draft, release) = self.inputs.settings, self._draft()
        for path in [*filter(Path.exists, _KEPT_FILES), *layout.CLUSTERS.glob("*")]:
            _copy(path, draft)
        documents = Documents.in_workspace(self.inputs.digests)
        documents.save(draft)
        text, faults, reasons, models = None, new_text.Faults(), [], {}
        notes = [f"{name} was not measured: {why}" for name, why in self.gate.benchmarks.not_run.items()]
        if current := self.current:
            text, faults = new_text.check_new_text(current, self.inputs.changed_files(current), settings)
            reasons = check_shrinkage(current, documents, self.inputs.digests, settings.gate) + faults.reasons
            if release.warm and (gone := (~documents.include(Documents.of(current).hashes)).sum()):
                notes.append(
                    f"{gone:,} of {current.name}'s documents were removed or edited; "
                    "the vectors keep their trace until `phrasemill retrain --fresh`"
                )
        for name in settings.released_models:
            alignment, fault = self._add_model(name, draft)
            record = self.gate.score(name, draft, self.current, self.kept)
            models[name] = record.model_copy(update={"alignment": alignment})
            objections = [*fault, *self.gate.objections(name, models[name])]
            (reasons if self.gate.judges(name) else notes).extend(objections)
            notes.extend(unjudged(name, record, self.current))
        findings = {
            "words": open_dataset(layout.DOCUMENTS, schemas.DOCUMENTS).manifest.counts["words"],
            "models": models,
            "new_text": text,
            "reasons": reasons,
            "offenders": self._offenders(faults),
            "notes": notes,
            # A benchmark that was out of reach may be back for the next run.
            "is_final": any(model.mean is not None for model in models.values())
            or not self.gate.benchmarks.not_run,
        }
        release = release.model_copy(update=findings)
        write_drift(draft, measure_drift(draft, release, self.current), release)
        store.publish(draft, release)
        return release

    def publish_unreadable(self) -> Release | None:
        """After a failed run: a rejection without models, if changed files that cannot be read explain it."""
        if not self.current or (layout.DOCUMENTS / MANIFEST).exists():
            return None
        faults = new_text.unreadable_files(
            self.inputs.changed_files(self.current), self.inputs.settings.corpus
        )
        if not faults.reasons:
            return None
        draft, release = self._draft()
        release = release.model_copy(update={"reasons": faults.reasons, "offenders": self._offenders(faults)})
        store.publish(draft, release)
        return release

    def _draft(self) -> tuple[Path, Release]:
        name, warm = store.next_name(), self.inputs.settings.warm_start
        draft = store.draft_folder(name)
        self.inputs.save(draft)
        return draft, Release(
            name=name,
            created=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            corpus=self.inputs.corpus,
            outside=self.inputs.outside,
            previous=self.current.name if self.current else None,
            start=warm.release if warm.enabled else None,
            base=self.base.name if self.base else name,
        )

    def _offenders(self, faults: new_text.Faults) -> dict[str, str]:
        """Only new files: setting aside one that has grown would lose its old text too."""
        changed = self.inputs.changed_files(self.current) if self.current else {}
        at_fault = (file for file, is_new in changed.items() if is_new and file.name in faults.files)
        return {file.name: self.inputs.files[file] for file in at_fault}

    def _base_of(self, model: str) -> str | None:
        """A model that the base lacks has the space of the first release that had it."""
        if not self.base:
            return None
        for release in (self.base, self.current):
            if release and model in release.models:
                alignment = release.models[model].alignment
                return alignment.base if alignment and release is not self.base else release.name
        return None

    def _add_model(self, name: str, draft: Path) -> tuple[Alignment | None, list[str]]:
        """Copy a model into the draft, in its base's space. Gives the alignment, or why there is none."""
        folder, rotation, alignment, space, faults = layout.MODELS / name, None, None, "", []
        if base_name := self._base_of(name):
            model, base = load(folder), load(layout.RELEASES / base_name / folder)
            if model.dimension == base.dimension and (found := align(model, base, base_name)):
                (rotation, alignment), space = found, base.space
                if model.kind != base.kind:  # it composes the same words into other vectors
                    space = value_digest([space, model.kind])
            else:
                lack = "dimension" if model.dimension != base.dimension else "frequent words"
                faults.append(
                    f"{name}: it does not share {base_name}'s {lack}, so it cannot be aligned "
                    "(if you can index again, set releases.base to new)"
                )
        _copy_model(folder, draft, rotation, base_name or "", space)
        return alignment, faults
