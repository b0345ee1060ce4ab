"""The files of a workspace suite: their formats, and how they are read and checked."""
