"""`--queue dask`: trials attempted by Dask workers that share no files with the coordinator.

    executor -> crew -> (Dask) -> relay -> (a pipe) -> host
    the coordinator               a worker             one child process per worker and run

Only `connection` and `crew` import Dask, so that a run without it never pays for the import.
"""
