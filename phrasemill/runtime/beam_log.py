"""Beam's log is off unless `PHRASEMILL_BEAM_LOG` names a level, since one fault fills hundreds of lines."""

import logging

from phrasemill.runtime import environment

_LOGGERS = ("apache_beam", "distributed", "grpc")


def configure_beam_log() -> None:
    if level := environment.beam_log_level():
        handler = logging.StreamHandler()
        handler.setLevel(level)
        layout = "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"
        logging.basicConfig(level=level, format=layout, handlers=[handler])
        return
    for name in _LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    # Beam writes to the root logger too, and its workers lower that one's level.
    root = logging.getLogger()
    root.addFilter(lambda record: "apache_beam" not in record.pathname)
    root.addHandler(logging.lastResort or logging.NullHandler())
