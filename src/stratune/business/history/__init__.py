"""Estimation with the frame's history: what the sampled units reported, plus a prediction for all the others."""
