"""Reading what people wrote, and writing so that a crash leaves nothing half done."""
