from .minimizing import Result as Result
from .minimizing import minimize as minimize
