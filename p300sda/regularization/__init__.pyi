from .lars import Path as Path
from .lars import lars_en as lars_en
from .tikhonov import solve_tikhonov as solve_tikhonov
