"""The programs of a workspace trial: their command lines, processes and output."""
