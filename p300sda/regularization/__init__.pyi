from .elastic_net.lars import Path as Path
from .elastic_net.lars import lars_en as lars_en
from .tikhonov.solver import solve_tikhonov as solve_tikhonov
