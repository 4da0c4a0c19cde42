"""The stages' declarations as `dvc.yaml` has them."""

from collections.abc import Mapping
from typing import Any

from ruamel.yaml.comments import CommentedMap

from phrasemill.settings import Settings
from phrasemill.settings.keys import value_at
from phrasemill.settings.pinning import written_value
from phrasemill.settings.yaml_text import as_yaml
from phrasemill.workspace import layout
from phrasemill.workspace.declaration import VARIABLE, Stage, fingerprint_path, job_name
from phrasemill.workspace.stages import planned_jobs, stages_for

FINGERPRINT = "fingerprint"
VERSION = 2
"""Of the workspace. One without a stamp has version 1."""

COMMAND = "phrasemill stage"
_STAMP = "workspace_version"
_HEADING = """\
# Settings are in params.yaml. `phrasemill upgrade` keeps phrasemill's stages in step with the installed
# release, and leaves your own stages and comments alone. With `exec`, a stage ends when DVC does.
"""
PLOTS = {
    str(layout.CURVES): {
        "template": "simple",
        "x": "progress",
        "y": "loss",
        "x_label": "passes",
        "y_label": "mean loss of a prediction",
    }
}


def _entry(stage: Stage) -> dict[str, Any]:
    # Over a mapping, DVC calls the name `key`.
    item = (
        "${key}" if stage.foreach and isinstance(value_at(Settings(), stage.foreach), Mapping) else "${item}"
    )
    items = [item] if stage.foreach else [f"${{item.{name}}}" for name in stage.matrix]

    def named(*templates: object) -> list[str]:
        return [str(template).replace("${item}", item) for template in templates]

    outputs = named(*stage.writes)
    entry = {
        "desc": stage.description,
        "cmd": " ".join(["exec", COMMAND, stage.name, *items]),
        "deps": named(fingerprint_path(job_name(stage, items)), *stage.reads),
        "params": named(*stage.keys),
        "outs": outputs if stage.cached else [{output: {"cache": False}} for output in outputs],
        "metrics": named(*stage.metrics),
    }
    entry = {key: value for key, value in entry.items() if value}
    if stage.foreach:
        return {"foreach": f"${{{stage.foreach}}}", "do": entry}
    matrix = {name: f"${{{key}}}" for name, key in stage.matrix.items()}
    return {"matrix": matrix, **entry} if matrix else entry


def stage_entries(settings: Settings) -> dict[str, dict[str, Any]]:
    first = {
        "desc": "Check the settings, and note what each stage will work from",
        "cmd": f"exec {COMMAND} {FINGERPRINT}",
        "always_changed": True,
        "outs": [{str(layout.FINGERPRINTS): {"cache": False, "persist": True}}],
        "meta": {_STAMP: VERSION},
    }
    return {FINGERPRINT: first} | {name: _entry(stage) for name, stage in stages_for(settings).items()}


def new_dvc_file(settings: Settings | None = None) -> str:
    stages = CommentedMap(stage_entries(settings or Settings()))
    for name in list(stages)[1:]:
        stages.yaml_set_comment_before_after_key(name, before="\n")
    return f"{_HEADING}{as_yaml({'stages': stages})}\n{as_yaml({'plots': [PLOTS]})}"


def stamped_version(document: object) -> int:
    stamp = written_value(document, f"stages.{FINGERPRINT}.meta.{_STAMP}")
    return stamp if isinstance(stamp, int) else 1


def keys_that_dvc_needs(settings: Settings) -> list[str]:
    """DVC looks these up in `params.yaml` itself, and knows no defaults."""
    variables = (
        name
        for name in VARIABLE.findall(str(stage_entries(settings)))
        if not name.startswith(("item", "key"))
    )
    return list(dict.fromkeys([*variables, *(key for job in planned_jobs(settings) for key in job.keys)]))
