"""Why a conversation did not pass, and whose fault that is."""
