"""The estimators, each a class behind the protocol `Estimator`."""
