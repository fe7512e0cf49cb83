from .pipeline import Pipeline as Pipeline
from .pipeline import load_pipeline as load_pipeline
from .results import Fit as Fit
from .results import Overview as Overview
from .results import Results as Results
from .results import load_results as load_results
