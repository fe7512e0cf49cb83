from .classifiers import GSDA as GSDA
from .classifiers import SDA as SDA
from .classifiers import AutoSDA as AutoSDA
from .classifiers import fit_prior as fit_prior
from .errors import InputError as InputError

__version__: str
