"""The kinds of saved model. Each has a composer, which checks its tensors and makes phrase vectors."""

from phrasemill.model.kinds.additive import Additive
from phrasemill.model.kinds.chunked_fct import ChunkedFct
from phrasemill.model.kinds.fasttext import FastText
from phrasemill.model.kinds.fct import Fct
from phrasemill.model.kinds.own import Own
from phrasemill.model.kinds.pieces import Pieces
from phrasemill.model.kinds.tree_fct import TreeFct

KINDS: dict[str, type[Additive]] = {
    composer.kind: composer for composer in (Additive, Fct, ChunkedFct, TreeFct, Own, Pieces, FastText)
}
