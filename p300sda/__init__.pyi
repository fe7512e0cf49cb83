from . import classifiers as classifiers
from . import recordings as recordings
from . import regularization as regularization
from . import report as report
from . import study as study
from .api import make_prior as make_prior
from .api import run as run
from .api import train as train
from .classifiers import GSDA as GSDA
from .classifiers import SDA as SDA
from .classifiers import AutoSDA as AutoSDA
from .classifiers import fit_prior as fit_prior
from .errors import InputError as InputError
from .models.model import load_model as load_model
from .recordings import load_manifest as load_manifest
from .recordings import load_trials as load_trials
from .report import figures as figures
from .study import load_pipeline as load_pipeline
from .study import load_results as load_results

__version__: str
