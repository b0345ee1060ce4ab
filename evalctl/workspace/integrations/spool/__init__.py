"""`--queue spoolctl`: a runner's process as a job of the spoolctl queue."""
