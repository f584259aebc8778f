"""The landscape of the diabetes table, beside its most synergistic triple. Pass the name of the picture to write."""

import sys

import matplotlib.pyplot as plt

import infoscape as isc

diabetes = isc.read("example:diabetes")
land = isc.landscape(diabetes, max_order=5, estimator=isc.Binned(bins=4))
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
isc.plot.landscape(land, "co_information", ax=left)
isc.plot.extreme(land, diabetes, order=3, direction="lowest", ax=right)
figure.savefig(sys.argv[1] if sys.argv[1:] else "landscape.png", dpi=90)
