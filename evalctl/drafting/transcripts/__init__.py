"""`init --transcripts`: from each recorded conversation to a task."""

from evalctl.drafting.transcripts.reading import Transcripts, read_transcripts
from evalctl.drafting.transcripts.step import TranscriptStep

__all__ = ["TranscriptStep", "Transcripts", "read_transcripts"]
