"""The entropy of every group of up to five pixels in 1,797 handwritten digits."""

import time

import infoscape as isc

pixels = isc.read("example:digits")
start = time.perf_counter()
land = isc.landscape(pixels, max_order=5, estimator=isc.Binned(bins=17))
print(f"{land}\nComputed in {time.perf_counter() - start:.1f} s; a first run includes compiling.\n")
print(land.undersampling().to_string(index=False, float_format="{:.3f}".format))

# With all 17 grey levels the rows support only pairs, and synergy needs three. Fewer bins reach further.
coarse = isc.landscape(pixels, max_order=3)
print(
    f"\nAt 17 levels, groups of three are undersampled. These use {coarse.estimator.bins} bins, which the rows support."
)
for title, direction in (("Most redundant", "highest"), ("Most synergistic", "lowest")):
    print(f"\n{title} groups, by co-information in bits")
    print(
        coarse.top("co_information", 3, n=5, direction=direction).to_string(index=False, float_format="{:.3f}".format)
    )
