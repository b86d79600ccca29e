"""Neural networks. Nothing else in casecast imports torch."""

from casecast.errors import require_extra

require_extra("deep", "torch")

from casecast.models.deep.cnn import paper_cnn  # noqa: E402
from casecast.models.deep.training import PAPER_WEIGHTS, back_propagate, search_weights, train_hybrid  # noqa: E402

__all__ = ["PAPER_WEIGHTS", "back_propagate", "paper_cnn", "search_weights", "train_hybrid"]
