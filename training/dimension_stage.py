"""The `train-dimension` stages: FCT's starting word model at another size."""

from phrasemill.settings import Settings, resized_name
from phrasemill.training.word_stage import WORD_MODELS, train_word_model


def run(settings: Settings, dimension: str) -> None:
    start, training = settings.fct.start, settings.training.model_copy(update={"dimension": int(dimension)})
    train_word_model(WORD_MODELS[start], resized_name(start, int(dimension)), settings, training)
