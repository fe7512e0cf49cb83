from .elastic_net.lars import Path as Path
from .elastic_net.lars import lars_en as lars_en
from .tikhonov.result import TikhonovCurve as TikhonovCurve
from .tikhonov.result import TikhonovResult as TikhonovResult
from .tikhonov.solver import solve_tikhonov as solve_tikhonov
