"""Why a workspace trial did not pass, and whose fault that is."""
