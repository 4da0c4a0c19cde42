"""Beam's log is off unless `PHRASEMILL_BEAM_LOG` names a level, since one fault fills hundreds of lines."""

import logging

from phrasemill.runtime import environment


def configure_beam_log() -> None:
    if level := environment.beam_log_level():
        handler = logging.StreamHandler()
        handler.setLevel(level)
        layout = "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"
        logging.basicConfig(level=level, format=layout, handlers=[handler])
        return
    # It would print a traceback for each attempt to reach a lost scheduler, through a handler of its own.
    logging.getLogger("distributed.client").disabled = True
    # With no handler here, Beam would add one that prints.
    logging.getLogger().addHandler(logging.NullHandler())
