"""Two ways to compose a phrase. Copy this file into a workspace, and list them in `own_models`."""

import torch
from torch import nn


class MaxPool(nn.Module):
    """The largest value in each dimension, blended with the mean."""

    def __init__(self, share=1.0):
        super().__init__()
        self.share = share

    def forward(self, vectors, phrases):
        known = phrases.known[..., None]  # [phrases, length, 1]
        largest = vectors.masked_fill(~known, -torch.inf).amax(dim=1)
        mean = vectors.sum(dim=1) / known.sum(dim=1)
        return torch.lerp(mean, largest, self.share)  # [phrases, dimension]


class HeadWeights(nn.Module):
    """FCT with one feature: the head word has a learned weight for each dimension, and the others another."""

    def __init__(self, dimension):
        super().__init__()
        self.weights = nn.Parameter(torch.ones(2, dimension))

    def forward(self, vectors, phrases):
        places = torch.arange(vectors.shape[1], device=vectors.device)
        is_head = places == phrases.heads[:, None]  # [phrases, length]
        return (self.weights[is_head.long()] * vectors).sum(dim=1)
