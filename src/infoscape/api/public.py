"""Everything that `infoscape` exports."""

from infoscape.api.landscapes import landscape, load
from infoscape.api.quantities import (
    co_information,
    dual_total_correlation,
    entropy,
    information_correlation,
    information_quality_ratio,
    information_volume,
    local_values,
    measure,
    mutual_information,
    o_information,
    s_information,
    total_correlation,
)
from infoscape.api.reading import read
from infoscape.api.scans import scan
from infoscape.data.summaries import Covariance
from infoscape.errors import InfoscapeError, InfoscapeWarning
from infoscape.estimators.binned import Binned
from infoscape.estimators.gaussian import Copula, Gaussian
from infoscape.estimators.knn import KNN
from infoscape.results.landscapes import Landscape
from infoscape.results.quantities import Quantity
from infoscape.results.scans import Hits

__all__ = [
    "KNN",
    "Binned",
    "Copula",
    "Covariance",
    "Gaussian",
    "Hits",
    "InfoscapeError",
    "InfoscapeWarning",
    "Landscape",
    "Quantity",
    "co_information",
    "dual_total_correlation",
    "entropy",
    "information_correlation",
    "information_quality_ratio",
    "information_volume",
    "landscape",
    "load",
    "local_values",
    "measure",
    "mutual_information",
    "o_information",
    "read",
    "s_information",
    "scan",
    "total_correlation",
]
