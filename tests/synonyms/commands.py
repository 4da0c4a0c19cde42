import csv
import io
from pathlib import Path

from typer.testing import CliRunner

from phrasemill.cli.main import app


def run(*arguments, stdin=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def rows_of(text, separator=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=separator))


def read_rows(path, separator=","):
    return rows_of(Path(path).read_text(encoding="utf-8-sig"), separator)


def read_rules(path):
    return [line for line in Path(path).read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
