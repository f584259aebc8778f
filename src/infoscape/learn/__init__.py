"""scikit-learn estimators that are built on information measures."""
