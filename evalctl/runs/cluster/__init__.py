"""`--queue dask`: trials attempted by Dask workers that share no files with the coordinator.

    executor -> worker_pool -> (Dask) -> relay -> (a pipe) -> host
    the coordinator                      a worker             one child process per worker and run

Only `connection` and `worker_pool` import Dask, so that a run without it never pays for the import.
"""
