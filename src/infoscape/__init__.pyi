# The public interface. `__init__.py` loads each name on first use, from this list.
from .api.landscapes import landscape as landscape
from .api.landscapes import load as load
from .api.quantities import co_information as co_information
from .api.quantities import dual_total_correlation as dual_total_correlation
from .api.quantities import entropy as entropy
from .api.quantities import information_correlation as information_correlation
from .api.quantities import information_quality_ratio as information_quality_ratio
from .api.quantities import information_volume as information_volume
from .api.quantities import local_values as local_values
from .api.quantities import measure as measure
from .api.quantities import mutual_information as mutual_information
from .api.quantities import o_information as o_information
from .api.quantities import s_information as s_information
from .api.quantities import total_correlation as total_correlation
from .api.reading import read as read
from .api.scans import scan as scan
from .data.summaries import Covariance as Covariance
from .errors import InfoscapeError as InfoscapeError
from .errors import InfoscapeWarning as InfoscapeWarning
from .estimators.binned import Binned as Binned
from .estimators.gaussian import Copula as Copula
from .estimators.gaussian import Gaussian as Gaussian
from .estimators.knn import KNN as KNN
from .results.landscapes import Landscape as Landscape
from .results.quantities import Quantity as Quantity
from .results.scans import Hits as Hits

__version__: str
