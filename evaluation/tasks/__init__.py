"""The ways to score vectors. `records.tasks` says which task uses which."""

from phrasemill.evaluation.tasks.method import Method
from phrasemill.records import code_of
from phrasemill.records.tasks import Task


def method_of(task: Task) -> Method:
    method: Method = code_of(task.method)
    return method
